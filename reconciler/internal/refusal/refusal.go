// Package refusal explains why the API server did not take a write.
package refusal

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// IsRace reports whether a write only lost to another, and should be tried
// again on a fresh read with no one told.
func IsRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Explain turns a failed write into a problem. It is fatal if the cluster
// refused the write on its merits, so that waiting will not help.
func Explain(err error) (problem berthv1.Problem, fatal bool) {
	message := err.Error()
	switch {
	case strings.Contains(message, "denied the request"), strings.Contains(message, "denied request"):
		return Denial(message), true
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		return Invalid(message), true
	case apierrors.IsForbidden(err) && strings.Contains(message, "quota"):
		return Denial(message), false
	default:
		return berthv1.Problem{
			Reason: berthv1.ReasonClusterError, Message: Shorten(message),
			Hint: "Berth keeps trying. If this lasts, ask the cluster's operators to check its API server and the reconciler's permissions.",
		}, false
	}
}

// Invalid explains the message of a spec that cannot work.
func Invalid(message string) berthv1.Problem {
	return berthv1.Problem{Reason: berthv1.ReasonInvalidSpec, Message: Shorten(message), Hint: "Change the field that the message names."}
}

// Denial explains the message of an object that admission turned away.
func Denial(message string) berthv1.Problem {
	if strings.Contains(message, "exceeded quota") || strings.Contains(message, "failed quota") {
		return berthv1.Problem{
			Reason: berthv1.ReasonQuotaExceeded, Message: Shorten(message),
			Hint: "Fit replicas and resources to the namespace's quota, or ask for a larger one.",
		}
	}
	if strings.Contains(message, "error looking up service account") {
		return berthv1.Problem{
			Reason: berthv1.ReasonMissingServiceAccount, Message: Shorten(message),
			Hint: "Create that service account, or change serviceAccountName.",
		}
	}
	return berthv1.Problem{
		Reason: berthv1.ReasonAdmissionDenied, Message: Shorten(message),
		Hint: "Change the spec to meet the cluster's rule, or ask its operators for an exception.",
	}
}

// Shorten bounds text from the cluster, so that a status stays small.
func Shorten(text string) string {
	const most = 1024
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
