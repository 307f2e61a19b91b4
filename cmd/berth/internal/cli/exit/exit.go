// Package exit gives errors the code that berth ends with.
package exit

import (
	"errors"
	"fmt"
)

// Code tells a script how a command ended.
type Code int

// The exit codes. Scripts depend on their values.
const (
	Success Code = iota
	Error
	Usage
	RolloutFailed
	TimedOut
	Superseded
	Differs
	Interrupted Code = 130
)

// Help lists the codes.
const Help = `Exit codes:
  0  success
  1  any other error
  2  bad input or usage
  3  the rollout failed
  4  the wait timed out
  5  the rollout was superseded, or its app deleted
  6  diff --exit-code found differences`

type codedError struct {
	code Code
	error
}

func (e codedError) Unwrap() error { return e.error }

// With returns err, ending berth with code.
func With(code Code, err error) error { return codedError{code, err} }

// Usagef returns an error about bad input or usage.
func Usagef(format string, args ...any) error { return With(Usage, fmt.Errorf(format, args...)) }

// CodeOf returns the code for an error that is not nil.
func CodeOf(err error) Code {
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	return Error
}

// Join is [errors.Join] with the lowest of the codes, so that one app's timeout
// does not hide another's failure.
func Join(errs ...error) error {
	joined := errors.Join(errs...)
	if joined == nil {
		return nil
	}
	code := CodeOf(joined)
	for _, err := range errs {
		if err != nil {
			code = min(code, CodeOf(err))
		}
	}
	return With(code, joined)
}
