package store

import (
	"errors"
	"fmt"
)

// The errors that callers can tell apart. Each is wrapped in a sentence that is
// fit to show, except ErrUnavailable, whose cause is for the log.
var (
	ErrNotFound           = errors.New("does not exist")
	ErrAlreadyExists      = errors.New("already exists")
	ErrHasChildren        = errors.New("is not empty")
	ErrEtagMismatch       = errors.New("the precondition does not hold")
	ErrKeyReused          = errors.New("the idempotency key was used for a different request; use a new key")
	ErrUnknownCluster     = errors.New("is not a registered cluster; create it first")
	ErrRouteTaken         = errors.New("is already served in this cluster")
	ErrCycle              = errors.New("would close a cycle")
	ErrBadFilter          = errors.New("is not a valid filter")
	ErrBadPageToken       = errors.New("was not issued for this list; pass nextPageToken unchanged, with the same filter")
	ErrBadCursor          = errors.New("is not a cursor; pass one from a list or an event unchanged")
	ErrCursorExpired      = errors.New("the cursor is too old or predates a database restore; list again and watch from the new cursor")
	ErrConnectionReplaced = errors.New("another reconciler has connected for this cluster")
	ErrWrongCluster       = errors.New("is not this Kubernetes cluster")
	ErrNotSurveyed        = errors.New("has not said what it runs")
	ErrFull               = errors.New("the environment is full")
	ErrUnavailable        = errors.New("the database is unavailable")
)

// NotFound returns ErrNotFound for the resource with a name.
func NotFound(name string) error { return fmt.Errorf("%s %w", name, ErrNotFound) }
