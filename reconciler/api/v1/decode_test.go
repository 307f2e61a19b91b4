package v1

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAQuantityThatWouldTakeHoursToParseFailsOnlyItsOwnApp(t *testing.T) {
	for spec, unreadable := range map[string]string{
		`"resources": {"limits": {"cpu": "1e-999999999"}}`:                           "resources.limits.cpu",
		`"storage": [{"name": "a", "size": "` + strings.Repeat("9", 500) + `"}]`:     "storage[0].size",
		`"podPatch": {"overhead": {"cpu": " 1e-999999999"}}`:                         "podPatch.overhead.cpu",
		`"env": [{"name": "EPSILON", "value": "1e-999999999"}], "args": ["1e99999"]`: "",
	} {
		var app AppService
		require.NoError(t, json.Unmarshal([]byte(`{"spec": {"image": "app", `+spec+`}}`), &app))
		assert.Equal(t, "app", app.Spec.Image)
		assert.Contains(t, app.Unreadable, unreadable)
		assert.Equal(t, unreadable == "", app.Unreadable == "", spec)
	}
}
