package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// pidFileFormat holds a pid, its stop signal and its birthmark.
const pidFileFormat = "%d %d %s\n"

func writePIDFile(spec Spec, pid int) error {
	mark, running := birthmark(pid)
	if !running {
		return nil
	}
	return os.WriteFile(spec.pidFile(), fmt.Appendf(nil, pidFileFormat, pid, spec.StopSignal, mark), 0o600)
}

// StopLeftovers stops the processes that an earlier run started in dir and did not stop.
// The caller must know that the earlier run is over.
func StopLeftovers(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".pid"); ok {
			if err := stopLeftover(filepath.Join(dir, entry.Name())); err != nil {
				return fmt.Errorf("stop the %s left by an earlier run: %w", name, err)
			}
		}
	}
	return nil
}

func stopLeftover(pidFile string) error {
	content, err := os.ReadFile(pidFile)
	if err != nil {
		return err
	}
	var (
		pid      int
		stop     syscall.Signal
		recorded string
	)
	if _, err := fmt.Sscanf(string(content), pidFileFormat, &pid, &stop, &recorded); err != nil {
		return nil //nolint:nilerr // Not a file of ours, so not a process of ours.
	}
	// Pids are reused: a process with another birthmark is a stranger.
	gone := func() bool {
		mark, running := birthmark(pid)
		return !running || mark != recorded
	}
	if err := terminate(pid, stop, gone); err != nil {
		return err
	}
	return os.Remove(pidFile)
}
