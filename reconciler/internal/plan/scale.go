package plan

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/adopt"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// annotationStopped says whether Berth has carried out a spec's replicas: 0 beside someone else's autoscaler.
const annotationStopped = "berth.dev/stopped"

// yieldAutoscaler looks for someone else's autoscaler on the app's Deployment, and
// drops the app's own for it. Kubernetes disables both when there are two.
func (p *planner) yieldAutoscaler(desired []child.Object) (_ []child.Object, scaledByOthers bool) {
	var others []string
	for i := range p.seen.Autoscalers {
		// One that has the name of the app's own is a conflict, and is reported as such.
		if autoscaler := &p.seen.Autoscalers[i]; !child.Owns(p.app, autoscaler) && (p.app.Spec.Autoscaling == nil || autoscaler.Name != p.app.Name) {
			others = append(others, autoscaler.Name)
		}
	}
	if len(others) == 0 {
		return desired, false
	}
	p.note(finding.New(reason.ScaledByOthers, "HorizontalPodAutoscaler %s, which is not Berth's, chooses the number of pods.", slices.Min(others)))
	return slices.DeleteFunc(desired, child.Is[*autoscalingv2.HorizontalPodAutoscaler]), true
}

// yieldScale gives the desired Deployment the live one's count, if that is an
// autoscaler's to choose. The write is guarded by the version that the count came
// from, so it cannot undo a newer choice, and a handover drops no pod within the range.
func (p *planner) yieldScale(desired *appsv1.Deployment, scaledByOthers bool) {
	fewest, most := render.ReplicaRange(p.app)
	// A Deployment that was deleted comes back at the size that it had.
	count, live := min(p.app.Status.Replicas.Desired, most), p.seen.Stable().Deployment
	if live != nil {
		count = ptr.Deref(live.Spec.Replicas, 0)
	}
	switch {
	case scaledByOthers && live != nil:
		// Most autoscalers do nothing at zero, so Berth stops the app once when the spec
		// asks, and starts it for a new spec. Any other count, and zero too, is the other's choice.
		wasStopped := live.Annotations[annotationStopped] == "true"
		if fewest == 0 || wasStopped {
			metadata.Annotate(desired, annotationStopped, strconv.FormatBool(fewest == 0))
		}
		stops, starts := fewest == 0 && !wasStopped, fewest > 0 && count == 0 && (wasStopped || !p.app.Observed())
		if !stops && !starts || !child.Owns(p.app, live) {
			desired.Spec.Replicas = &count
		}
	case p.app.Spec.Autoscaling != nil:
		desired.Spec.Replicas = new(min(max(count, fewest), most))
	}
}

// yieldBudget drops the app's budget if someone else's covers its pods.
// Kubernetes refuses to evict a pod that has two.
func (p *planner) yieldBudget(desired []child.Object) []child.Object {
	pods := child.First[*appsv1.Deployment](desired).Spec.Template.Labels
	for i := range p.seen.Budgets {
		budget := &p.seen.Budgets[i]
		if budget.Labels[berthv1.LabelApp] == "" && snapshot.Covers(budget, pods) && !child.Owns(p.app, budget) && !adopt.IsOwnBudget(p.app, budget) {
			return slices.DeleteFunc(desired, child.Is[*policyv1.PodDisruptionBudget])
		}
	}
	return desired
}
