package cli

import (
	"errors"
	"fmt"
)

// ExitCode tells a script how a command ended.
type ExitCode int

// The exit codes. Scripts depend on their values.
const (
	ExitSuccess ExitCode = iota
	ExitError
	ExitUsage
	ExitRolloutFailed
	ExitTimedOut
	ExitSuperseded
)

const exitCodeHelp = `Exit codes:
  0  success
  1  any other error
  2  bad input or usage
  3  the rollout failed
  4  the wait timed out
  5  the rollout was superseded, or its app deleted`

// exitError is an error that chooses its exit code.
type exitError struct {
	code ExitCode
	error
}

func (e exitError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error {
	return exitError{ExitUsage, fmt.Errorf(format, args...)}
}

func exitCodeOf(err error) ExitCode {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return ExitError
}

// joinFailures is errors.Join with the lowest of the exit codes, so that one
// app's timeout does not hide another's failure.
func joinFailures(errs []error) error {
	joined := errors.Join(errs...)
	if joined == nil {
		return nil
	}
	code := exitCodeOf(joined)
	for _, err := range errs {
		if err != nil {
			code = min(code, exitCodeOf(err))
		}
	}
	return exitError{code, joined}
}
