package spec

import (
	"errors"
	"fmt"
	"strings"
)

const (
	// MaxRequestBytes is the most that a request may take, as JSON or as protobuf.
	MaxRequestBytes = 1 << 20
	maxSpecBytes    = 256 << 10
)

var (
	// ErrPolicy is wrapped, together with [Violations], when a valid spec breaks its environment's policy.
	ErrPolicy = errors.New("the environment's policy forbids this")
	// ErrTooLarge is wrapped, together with [Violations], by errors about size.
	ErrTooLarge = errors.New("too large")
	// ErrRequestTooLarge is the error for a request over [MaxRequestBytes].
	ErrRequestTooLarge = fmt.Errorf("%w: %w", ErrTooLarge, Invalid("body", "must be at most 1 MiB"))
)

// IsPrintableASCII reports whether text can travel in a header or as gRPC metadata.
func IsPrintableASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
