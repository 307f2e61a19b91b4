package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/test/harness"
)

var (
	codeBlock      = regexp.MustCompile("(?s)```(sh|text)\n(.*?)```")
	failingCommand = regexp.MustCompile(`(?m)^(.*\S) +# fails$`)
)

// followGuide runs the commands of a page in one shell. Each line of an output that the page shows must
// have been printed since the output before. There, … stands for any text.
func followGuide(t *testing.T, s *stack, bin, page string) {
	const separator = "--- the page shows output here ---"
	text, err := os.ReadFile(filepath.Join("../../docs", page))
	require.NoError(t, err)
	script, shown := "set -e\n", []string{}
	for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
		if block[1] == "sh" {
			script += failingCommand.ReplaceAllString(block[2], "if $1; then echo 'that should have failed'; exit 1; fi")
		} else {
			script, shown = script+"echo '"+separator+"'\n", append(shown, block[2])
		}
	}
	require.NotEmpty(t, shown)
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Dir = t.TempDir()
	shell.Env = []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + shell.Dir, "BERTH_SERVER=" + s.address, "BERTH_TOKEN=" + harness.Token,
	}
	output, err := shell.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
	for n, printed := range strings.Split(string(output), separator)[:len(shown)] {
		for line := range strings.Lines(shown[n]) {
			require.Regexp(t, "(?m)^"+strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), "…", ".*"), printed)
		}
	}
}
