package cli_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/cmd/berth/internal/cli"
)

// asBerth is the variable that makes the test's program act as berth, so that its memory can be measured alone.
const asBerth = "BERTH_TEST_AS_BERTH"

// runAsBerth runs a command, and then prints the kernel's account of the process.
func runAsBerth() int {
	code := cli.Run(context.Background(), os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	status, _ := os.ReadFile("/proc/self/status")
	_, _ = os.Stdout.Write(status)
	return int(code)
}

func TestAHugeFileIsRefusedInBoundedMemory(t *testing.T) {
	if runtime.GOOS != "linux" || raceDetector() {
		t.Skip("peak memory is read from /proc, and the race detector multiplies it")
	}
	const (
		app        = "name: web\nspec:\n  image: x\n"
		deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"
	)
	fill := func(megabytes int, unit string) string { return strings.Repeat(unit, megabytes<<20/len(unit)) }
	var unknownFields strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&unknownFields, "f%d: 1\n", i)
	}
	for name, c := range map[string]struct {
		command string
		file    func() string
		want    string
	}{
		"a long list":         {"apply -f", func() string { return app + "  args: [" + fill(6, "a,") + "]" }, "is too large"},
		"a longer list":       {"diff -f", func() string { return app + "  args:\n" + fill(30, "  - a\n") }, "is too large"},
		"many keys":           {"import -f", func() string { return "data: {" + fill(30, "a,") + "}" }, "is too large"},
		"many comments":       {"apply -f", func() string { return app + fill(30, "#\n\n") }, "is too large"},
		"a long JSON list":    {"apply -f", func() string { return `{"args": [` + fill(30, "1,") + "]}" }, "is too large"},
		"deep JSON":           {"apply -f", func() string { return `{"a":` + strings.Repeat("[", 99_000) }, "is not valid JSON"},
		"many mistakes":       {"apply -f", func() string { return fill(30, "---\n"+app+unknownFields.String()) }, "is not a known field"},
		"many unknown fields": {"import -f", func() string { return fill(6, "---\n"+deployment+unknownFields.String()) }, "fields that cannot be imported"},
		"settings":            {"list --config", func() string { return "contexts: [" + fill(30, "a,") + "]" }, "is larger than 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "file")
			require.NoError(t, os.WriteFile(path, []byte(c.file()), 0o600))
			command := exec.CommandContext(t.Context(), os.Args[0], append(strings.Fields(c.command), path, "-e", "dev")...)
			command.Env = append(os.Environ(), "GOGC=", asBerth+"=1")
			output, err := command.CombinedOutput()
			require.Error(t, err)
			assert.Contains(t, string(output), c.want)
			peak := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(output)
			require.NotNil(t, peak, "%s", output)
			kilobytes, _ := strconv.Atoi(string(peak[1]))
			t.Logf("peak: %d MB", kilobytes/1000)
			assert.Less(t, kilobytes, 300_000)
		})
	}
}

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
