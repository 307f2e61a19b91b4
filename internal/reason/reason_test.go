package reason

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTroubleshootingHasAnEntryForEveryReason(t *testing.T) {
	page, err := os.ReadFile("../../docs/troubleshooting.md")
	require.NoError(t, err)
	var headings []string
	for _, match := range regexp.MustCompile(`(?m)^#+ ([A-Z_]+)$`).FindAllSubmatch(page, -1) {
		headings = append(headings, string(match[1]))
	}
	require.ElementsMatch(t, All(), headings)
}
