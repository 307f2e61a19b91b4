package plan

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// awaitsEarlierPod reports whether a pod of a deleted Deployment may still write to the app's disks.
func (p *planner) awaitsEarlierPod() bool {
	w := p.seen.Stable()
	for i := range w.Pods {
		pod := &w.Pods[i]
		// The new Deployment takes over a ReplicaSet that has no owner, so such a pod would never go.
		isOrphan := slices.ContainsFunc(w.ReplicaSets, func(set appsv1.ReplicaSet) bool {
			return metav1.IsControlledBy(pod, &set) && metav1.GetControllerOfNoCopy(&set) == nil
		})
		if len(p.app.Spec.Storage) > 0 && !snapshot.HasEnded(pod) && !isOrphan {
			p.note(finding.New(reason.VolumePending, "An earlier pod of this app is still stopping, and may be using its disks.").
				WithHint("The new pod starts once that one has gone. If this lasts, ask the cluster's operators about its node."))
			return true
		}
	}
	return false
}

// wouldLoseDisk reports whether only the present pod keeps a disk that someone has deleted.
func (p *planner) wouldLoseDisk(plan Plan) bool {
	for _, c := range plan.Children {
		if child.IsClaim(c.Live) && !c.Exists() && len(p.seen.Stable().Active()) > 0 {
			p.note(finding.New(reason.ObjectTerminating, "%s is being deleted, and its data would go with the present pod.", c.Key).
				WithHint("The rollout waits, so copy the data now. Then scale the app to 0 and back, and it gets an empty disk."))
			return true
		}
	}
	return false
}

// doomedDisks returns the deleted claims that keep the app's pod from starting. They are left alone
// while the app has a pod or wants none, as their data can still be saved then.
func (p *planner) doomedDisks(plan Plan) (claims []string) {
	pods := p.seen.Stable().Pods
	if slices.ContainsFunc(pods, isPlaced) || !slices.ContainsFunc(pods, isUnschedulable) {
		return nil
	}
	for _, c := range plan.Children {
		if child.IsClaim(c.Live) && !c.Exists() {
			claims = append(claims, c.Name)
		}
	}
	return claims
}

// awaitsPlacement reports whether a pod is about to take the app's disks to a node, as after a scale from 0.
// Not everything that keeps a pod from a node is reported, so the wait has an end.
func (p *planner) awaitsPlacement(desired *appsv1.Deployment) bool {
	w := p.seen.Stable()
	isRefused := func(set *appsv1.ReplicaSet) bool { return snapshot.CreateFailure(set) != nil }
	isOverdue := p.app.Observed() && p.app.Status.ObservedTime != nil && p.seen.Time.Sub(p.app.Status.ObservedTime.Time) > time.Minute
	return len(p.app.Spec.Storage) > 0 && w.Deployment != nil && *desired.Spec.Replicas > 0 && !isOverdue &&
		!slices.ContainsFunc(w.Pods, isPlaced) && !slices.ContainsFunc(w.Pods, isUnschedulable) && !slices.ContainsFunc(w.Active(), isRefused)
}

// makeWayForNewPod has an old pod stop first, if it is all that keeps the new one from a node.
// A pod with a disk lets no other beside it, and the rollout that removes the last disk is a rolling one.
//
// Once the old pod has gone, it returns the new ones to delete. The scheduler may take 5 minutes
// to look at those again, and places their successors at once.
func (p *planner) makeWayForNewPod(desired *appsv1.Deployment) (stale []child.Object) {
	w := p.seen.Stable()
	current := w.Current()
	for _, pod := range w.PodsOf(current) {
		if strings.Contains(snapshot.Unschedulable(pod), "existing pods anti-affinity") {
			stale = append(stale, pod)
		}
	}
	hadDisk := func(set *appsv1.ReplicaSet) bool {
		return set != current && render.KeepsNodeForDisks(&set.Spec.Template.Spec)
	}
	switch madeWay := stopsOldPodsFirst(w.Deployment); {
	case len(stale) == 0 || stopsOldPodsFirst(desired):
	case slices.ContainsFunc(w.Active(), hadDisk), madeWay && slices.ContainsFunc(w.Pods, isPlacedOutside(current)):
		desired.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	case madeWay:
		return stale
	}
	return nil
}

func isPlacedOutside(set *appsv1.ReplicaSet) func(corev1.Pod) bool {
	return func(pod corev1.Pod) bool { return isPlaced(pod) && !metav1.IsControlledBy(&pod, set) }
}

func isPlaced(pod corev1.Pod) bool { return pod.Spec.NodeName != "" && !snapshot.HasEnded(&pod) }

func isUnschedulable(pod corev1.Pod) bool { return snapshot.Unschedulable(&pod) != "" }
