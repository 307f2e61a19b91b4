package v1

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/reason"
)

// Declare sets the state and the problems, and the conditions that follow from
// them. A condition's time moves only when its status flips, so declaring the
// same thing again changes nothing.
func (s *AppServiceStatus) Declare(state State, problems []Problem) {
	s.State, s.Problems = state, problems
	cause, message := CamelCase(string(state)), summaries[state]
	if len(problems) > 0 && state != Ready {
		cause, message = CamelCase(problems[0].Reason), problems[0].Summary()
	}
	set := func(kind string, holds, keepIfFalse bool) {
		condition := metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: cause, Message: message, ObservedGeneration: s.ObservedGeneration,
		}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		if holds || keepIfFalse {
			meta.SetStatusCondition(&s.Conditions, condition)
		} else {
			meta.RemoveStatusCondition(&s.Conditions, kind)
		}
	}
	set(ConditionReady, state == Ready, true)
	stalled := state == Failed || s.Has(reason.Stalled)
	set(ConditionReconciling, state != Ready && !stalled, false)
	set(ConditionStalled, stalled, false)
}

// Has reports whether there is a problem with that reason.
func (s *AppServiceStatus) Has(reason string) bool {
	return slices.ContainsFunc(s.Problems, func(problem Problem) bool { return problem.Reason == reason })
}

var summaries = map[State]string{
	Progressing: "Pods are rolling out.",
	Ready:       "All pods are up to date and available.",
	Degraded:    "Some pods are no longer available.",
}

// CamelCase turns IMAGE_PULL_FAILED into ImagePullFailed, as conditions and events spell reasons.
func CamelCase(reason string) string {
	var out strings.Builder
	for word := range strings.SplitSeq(reason, "_") {
		out.WriteString(word[:1] + strings.ToLower(word[1:]))
	}
	return out.String()
}
