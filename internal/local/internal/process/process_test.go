package process

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChildHasItsOwnProcessGroup(t *testing.T) {
	t.Parallel()
	child := start(t, sleeper(t.TempDir()))
	group, err := syscall.Getpgid(child.PID())
	require.NoError(t, err)
	require.Equal(t, child.PID(), group)
}

func TestStopKillsAChildThatIgnoresItsSignal(t *testing.T) {
	t.Parallel()
	spec := sleeper(t.TempDir())
	spec.Args = []string{"-c", "trap '' TERM; echo deaf; exec sleep 600"}
	child := start(t, spec)
	require.NoError(t, child.Await(t.Context(), func() bool {
		log, _ := os.ReadFile(spec.logFile())
		return len(log) > 0
	}))
	require.NoError(t, child.Stop())
	require.ErrorContains(t, child.Err(), "killed")
}

func TestLeftoversAreStopped(t *testing.T) {
	t.Parallel()
	spec := sleeper(t.TempDir())
	leftover := start(t, spec)
	require.NoError(t, StopLeftovers(spec.Dir))
	<-leftover.Done()
	require.NoFileExists(t, spec.pidFile())
}

func TestAProcessThatInheritedThePIDIsSpared(t *testing.T) {
	t.Parallel()
	stranger := start(t, sleeper(t.TempDir()))
	stale := sleeper(t.TempDir())
	record := fmt.Appendf(nil, pidFileFormat, stranger.PID(), syscall.SIGKILL, "born-long-ago")
	require.NoError(t, os.WriteFile(stale.pidFile(), record, 0o600))

	require.NoError(t, StopLeftovers(stale.Dir))
	_, running := birthmark(stranger.PID())
	require.True(t, running)
}

func TestRunQuotesTheLog(t *testing.T) {
	t.Parallel()
	spec := sleeper(t.TempDir())
	spec.Args = []string{"-c", "echo no luck >&2; exit 3"}
	err := Run(t.Context(), spec)
	require.ErrorContains(t, err, "exit status 3")
	require.ErrorContains(t, err, "no luck")
}

func sleeper(dir string) Spec {
	return Spec{Name: "sleeper", Dir: dir, Path: "/bin/sh", Args: []string{"-c", "exec sleep 600"}, StopSignal: syscall.SIGTERM}
}

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	child, err := Start(spec)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, child.Stop()) })
	return child
}
