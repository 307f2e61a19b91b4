package diagnose

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/render"
)

// checkObjects reports whether every object is as the spec asks, and says what is in the way.
func (p Pass) checkObjects() (applied bool, findings []finding.Finding) {
	if p.Plan.Hold == plan.Paused {
		return len(p.Outcome.Written) == len(p.Plan.Children) && !slices.ContainsFunc(p.Plan.Children, (*child.Child).Differs), nil
	}
	if p.Plan.Hold != plan.None || !p.Outcome.Done {
		return false, nil
	}
	for _, c := range p.Plan.Children {
		if c.Live == nil || c.Exists() {
			continue
		}
		f := finding.New(reason.ObjectTerminating, "%s is being deleted.", c.Key)
		if child.IsClaim(c.Live) {
			f = f.WithHint("It goes when no pod uses it, and an empty disk takes its place. If a pod still does, copy the data now.")
		}
		findings = append(findings, f)
	}
	if len(findings) > 0 {
		return false, findings
	}
	w, deployment := p.workload()
	asked, got := *child.As[*appsv1.Deployment](deployment.Desired).Spec.Replicas, ptr.Deref(w.Deployment.Spec.Replicas, 0)
	if got != asked {
		findings = append(findings, finding.New(reason.AdmissionDenied, "The cluster's admission changed the number of pods from %d to %d.", asked, got).
			WithHint("Ask for a number that it allows. Berth asks again with the next generation.").FatalIf(got < asked))
	}
	return got >= asked, findings
}

// blameUnboundClaims names the disks behind the scheduler's vague complaint about
// them, and those that it silently waits for a provisioner to make.
func (p Pass) blameUnboundClaims(findings []finding.Finding) []finding.Finding {
	const selectedNode, provisioning = "volume.kubernetes.io/selected-node", 30 * time.Second
	isVague := func(f finding.Finding) bool {
		return f.Reason == reason.VolumePending && strings.Contains(f.Message, unboundClaims)
	}
	var unbound []finding.Finding
	for i, disk := range p.App.Spec.Storage {
		key := child.Key{Kind: child.Claims.Name(), Name: render.ClaimName(p.App, disk)}
		claim := child.As[*corev1.PersistentVolumeClaim](p.Seen.Objects[key])
		if claim == nil || claim.Status.Phase != corev1.ClaimPending {
			continue
		}
		if slices.ContainsFunc(findings, isVague) || claim.Annotations[selectedNode] != "" && p.Seen.Time.Sub(claim.CreationTimestamp.Time) > provisioning {
			unbound = append(unbound, finding.New(reason.VolumePending, "%s, of storage class %q, has no volume yet.", key, ptr.Deref(claim.Spec.StorageClassName, "")).
				WithHint("If the cluster has no such class, give storage[%d] another name and another storageClass.", i))
		}
	}
	if len(unbound) == 0 {
		return findings
	}
	return append(slices.DeleteFunc(findings, isVague), unbound...)
}
