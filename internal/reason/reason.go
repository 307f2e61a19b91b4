// Package reason defines every reason that a problem can have. The operator, the
// server and the troubleshooting page all use this one table.
package reason

import (
	"maps"
	"slices"
)

// Reason is the stable name of a problem's cause, such as IMAGE_PULL_FAILED. It is
// an alias, because both APIs carry it as a string and clients must expect new ones.
type Reason = string

// Severity says when a problem makes a rollout fail.
type Severity int

const (
	// Notice never fails a rollout. It can last for months, so nothing polls for its end.
	Notice Severity = iota
	// Waiting never fails a rollout by itself. The rollout's deadline may end the wait.
	Waiting
	// Retried often passes, so it fails a rollout only after it has lasted two minutes.
	Retried
	// Fatal fails a rollout at once.
	Fatal
)

// Blame says what a problem is a verdict on, and so whether going back could help.
type Blame int

const (
	// Spec means that another spec may well work.
	Spec Blame = iota
	// Address means that the app cannot be reached. That is the fault of a change only
	// if the change touched the routes or the Service.
	Address
	// Cluster means that any spec would meet the same problem.
	Cluster
)

// Rule is what Berth knows of a reason.
type Rule struct {
	// Severity is the usual one. A diagnosis that knows more can raise it.
	Severity Severity
	Blame    Blame
	// Hint says what to do, unless a diagnosis can be more exact.
	Hint string
}

var rules = map[Reason]Rule{}

func define(name Reason, severity Severity, blame Blame, hint string) Reason {
	rules[name] = Rule{Severity: severity, Blame: blame, Hint: hint}
	return name
}

// Lookup returns a reason's rule. A reason from a newer release gets the zero rule.
func Lookup(name Reason) Rule { return rules[name] }

// All returns every reason, in alphabetical order.
func All() []Reason { return slices.Sorted(maps.Keys(rules)) }
