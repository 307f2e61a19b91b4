package dev_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// runReadme runs the README's commands for a running berth-dev, from a folder
// that has bin/berth, and holds each to what its comment says.
func runReadme(t *testing.T, dir, rest, grpc string) {
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)in another terminal:\\s*```sh\n(.*?)```").FindSubmatch(readme)
	require.NotNil(t, block)
	script := strings.NewReplacer("\\\n", "", "localhost:8080", rest, "\n\n", "\n").Replace(string(block[1]))
	commands := strings.Split(strings.TrimSpace(script), "\n")

	outputs := []string{`"generation": *1`, `"outcome": *"READY"`, `(?s)CRASH_LOOP.*[Hh]int`, `simulated crash`, `(?i)ready`, `(?s)READY.*FAILED.*READY`}
	require.Len(t, commands, len(outputs))
	for i, command := range commands {
		shell := exec.CommandContext(t.Context(), "sh", "-c", command)
		shell.Dir, shell.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "BERTH_SERVER=" + grpc}
		output, err := shell.CombinedOutput()
		require.Equal(t, strings.Contains(command, "# fails"), err != nil, "%s\n%s", command, output)
		require.Regexp(t, outputs[i], string(output), command)
	}
}
