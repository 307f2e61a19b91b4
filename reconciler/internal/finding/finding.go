// Package finding is how the operator's stages pass on what stands in an app's way.
package finding

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

// retryPatience is how long a problem that often passes may last.
const retryPatience = 2 * time.Minute

// Finding is a problem, and whether it means that waiting will not help.
type Finding struct {
	berthv1.Problem
	Fatal bool
	// Patience, unless zero, is how long the problem may last before it is fatal.
	Patience time.Duration
	// Suspect is a pod that has the problem, if the kubelet's events about it may say more.
	Suspect *corev1.Pod
}

// New returns a finding with its reason's usual hint and severity.
func New(name reason.Reason, format string, args ...any) Finding {
	rule := reason.Lookup(name)
	f := Finding{Problem: berthv1.Problem{Reason: name, Message: refusal.Shorten(fmt.Sprintf(format, args...)), Hint: rule.Hint}}
	if f.Fatal = rule.Severity == reason.Fatal; rule.Severity == reason.Retried {
		f = f.Retried()
	}
	return f
}

// WithHint returns the finding with a more exact hint. A hint must not quote a container or a variable.
func (f Finding) WithHint(format string, args ...any) Finding {
	f.Hint = fmt.Sprintf(format, args...)
	return f
}

// Retried returns the finding with the patience of a problem that often passes.
func (f Finding) Retried() Finding {
	f.Patience = retryPatience
	return f
}

// FatalIf returns the finding, made fatal if the condition holds.
func (f Finding) FatalIf(condition bool) Finding {
	f.Fatal = f.Fatal || condition
	return f
}

// In returns the finding, blamed on a container.
func (f Finding) In(container string) Finding {
	f.Container = container
	return f
}
