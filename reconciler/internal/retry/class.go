package retry

import (
	"errors"
	"fmt"
	"runtime/debug"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/reconciler/internal/refusal"
)

// Class is a kind of error, by what is done about it.
type Class string

// The classes.
const (
	// Conflict lost to another write. It is tried again at once, on a fresh read.
	Conflict Class = "conflict"
	// Transient may pass. It is tried again with backoff, and stalls the app if it lasts.
	Transient Class = "transient"
	// Panic is a bug, and is treated like Transient.
	Panic Class = "panic"
	// Refused is the answer of admission, of a quota, or to a node port that is taken. It has a
	// reason of its own, and is tried again every few seconds, as no event says that the obstacle has gone.
	Refused Class = "refused"
	// Invalid is the spec's fault, and is not tried again.
	Invalid Class = "invalid"
)

// Classify returns the class of an error, or "" for nil.
func Classify(err error) Class {
	if err == nil {
		return ""
	}
	if _, panicked := errors.AsType[*panicError](err); panicked {
		return Panic
	}
	if refusal.IsRace(err) {
		return Conflict
	}
	if refusal.IsObstacle(err) {
		return Refused
	}
	switch problem, _ := refusal.Explain(err); problem.Reason {
	case reason.InvalidSpec:
		return Invalid
	case reason.ClusterError:
		return Transient
	default:
		return Refused
	}
}

func (c Class) canStall() bool { return c == Transient || c == Panic }

type panicError struct{ cause, stack string }

func (e *panicError) Error() string { return "the reconciler has a bug; please report it: " + e.cause }

// Guard turns a panic into an error, so that it is reported on the app that caused it.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &panicError{cause: fmt.Sprint(cause), stack: string(debug.Stack())}
		}
	}()
	return work()
}
