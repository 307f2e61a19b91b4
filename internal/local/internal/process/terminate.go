package process

import (
	"fmt"
	"syscall"
	"time"
)

// terminate sends stop to the process group that pid leads, then SIGKILL if that was not enough.
func terminate(pid int, stop syscall.Signal, gone func() bool) error {
	for _, signal := range []syscall.Signal{stop, syscall.SIGKILL} {
		if gone() {
			return nil
		}
		// This fails if the process has just exited; gone is the judge either way.
		_ = syscall.Kill(-pid, signal)
		for deadline := time.Now().Add(gracePeriod); !gone() && time.Now().Before(deadline); {
			time.Sleep(pollInterval)
		}
	}
	if !gone() {
		return fmt.Errorf("process %d is still running", pid)
	}
	return nil
}
