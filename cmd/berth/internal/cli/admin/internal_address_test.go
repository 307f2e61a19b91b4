package admin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/cmd/berth/internal/cli/output"
)

func TestWarningOfInternalAddress(t *testing.T) {
	for target, internal := range map[string]bool{
		"http://localhost:8080/hook": true,
		"http://[::1]:8080":          true,
		"https://10.20.0.5":          true,
		"https://203.0.113.7":        false,
		"https://example.com":        false,
		"":                           false,
	} {
		var warning strings.Builder
		warnOfInternalAddress(&output.Printer{Err: &warning}, target)
		assert.Equal(t, internal, warning.Len() > 0, target)
	}
}
