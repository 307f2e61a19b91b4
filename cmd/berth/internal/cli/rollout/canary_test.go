package rollout

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/internal/testkit"
)

func TestOnlyACanaryThatWaitsForNoOneOutlastsTheDefaultTimeout(t *testing.T) {
	for status, want := range map[string]bool{
		`"canary": {"state": "PROMOTING"}`: true,
		`"canary": {"state": "WAITING"}`:   false,
		`"canary": {"state": "PROMOTING"}, "problems": [{"reason": "DEPENDENCY_NOT_READY"}]`: false,
	} {
		app := testkit.App(t, `{"status": {"state": "PROGRESSING", "replicas": {"desired": 1}, `+status+`}}`)
		assert.Equal(t, want, MovesByItself(app), status)
	}
}
