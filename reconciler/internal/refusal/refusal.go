// Package refusal explains why the API server did not take a write, or a node did not start a container.
package refusal

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// IsRace reports whether a write only lost to another, and should be tried
// again on a fresh read with no one told.
func IsRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// IsObstacle reports whether a write was refused only because of another object, which may go.
func IsObstacle(err error) bool {
	return apierrors.IsInvalid(err) && strings.Contains(err.Error(), "already allocated") ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// Explain turns a failed write into a problem. It is fatal if the cluster
// refused the write on its merits, so that waiting will not help.
func Explain(err error) (problem berthv1.Problem, fatal bool) {
	message := err.Error()
	switch {
	case isDenial(message):
		return Denial(message), true
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		return Invalid(message), true
	case apierrors.IsForbidden(err) && strings.Contains(message, "quota"):
		return Denial(message), false
	default:
		return problemOf(reason.ClusterError, message), false
	}
}

// isDenial recognises an admission webhook or policy, which may answer with any code.
func isDenial(message string) bool {
	return strings.Contains(message, "denied the request") || strings.Contains(message, "denied request")
}

// Invalid explains the message of a spec that cannot work.
func Invalid(message string) berthv1.Problem { return problemOf(reason.InvalidSpec, message) }

func problemOf(name reason.Reason, message string) berthv1.Problem {
	return berthv1.Problem{Reason: name, Message: Shorten(message), Hint: reason.Lookup(name).Hint}
}

// denials are the rules of Kubernetes' own admission, by the words that each uses.
var denials = []struct{ words, reason, hint string }{
	{"exceeded quota", reason.QuotaExceeded, "Lower replicas, resources or storage to fit the namespace's quota, or ask for a larger one. A rollout also needs room for rollout.maxSurge."},
	{"failed quota", reason.QuotaExceeded, "Set the resources.requests and resources.limits that the namespace's quota counts, also in sidecars and initContainers."},
	{"error looking up service account", reason.MissingServiceAccount, "Create that service account, or change serviceAccountName."},
	{"violates PodSecurity", reason.AdmissionDenied, "Set securityContext and podSecurityContext as the namespace's Pod Security level asks, also in sidecars and initContainers."},
	{"usage per ", reason.AdmissionDenied, "Bring resources.requests and resources.limits within the namespace's LimitRange."},
}

// Denial explains the message of an object that admission turned away.
func Denial(message string) berthv1.Problem {
	for _, denial := range denials {
		if strings.Contains(message, denial.words) {
			return berthv1.Problem{Reason: denial.reason, Message: Shorten(message), Hint: denial.hint}
		}
	}
	return problemOf(reason.AdmissionDenied, message)
}

// Shorten bounds text from the cluster, so that a status stays small.
func Shorten(text string) string {
	const most = 1024
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
