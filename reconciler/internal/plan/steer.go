package plan

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const oldPodsHaveTraffic = "The old pods stay until the new ones can take the traffic on their new port."

// annotationRetry changes now and then while Kubernetes is refused new pods.
const annotationRetry = "berth.dev/retry"

// steerRollout corrects what Kubernetes would do by itself with the present template.
func (p *planner) steerRollout(desired *appsv1.Deployment, needsOldPods bool) {
	w, now := p.seen.Stable(), p.seen.Time
	current := w.Current()
	if current == nil || ptr.Deref(current.Spec.Replicas, 1) == 0 {
		return
	}
	// It would trade an old pod for each moment in which a crashing one looks available.
	oldPodsServe := slices.ContainsFunc(w.Active(), func(set *appsv1.ReplicaSet) bool { return set != current && set.Status.ReadyReplicas > 0 })
	if oldPodsServe && len(snapshot.RestartingContainers(now, w.PodsOf(current)...)) > 0 {
		metadata.Annotate(desired, child.AnnotationHalted, "The new pods keep restarting, so the old ones stay.")
	}
	// It would remove the pods that the Service selects, even while Berth is paused or down and cannot move the traffic.
	if needsOldPods && !stopsOldPodsFirst(desired) {
		metadata.Annotate(desired, child.AnnotationHalted, oldPodsHaveTraffic)
	}
	// After a refusal, as by a quota, it waits up to 17 minutes. Any change of the ReplicaSet has it try at once.
	const retryInterval = 30 * time.Second
	if failure := snapshot.CreateFailure(current); failure != nil && now.Sub(failure.LastTransitionTime.Time) > retryInterval {
		metadata.Annotate(desired, annotationRetry, now.UTC().Truncate(retryInterval).Format(time.RFC3339))
	}
}

// protectOldPods makes a plan safe for the traffic on old pods, after whichever of its writes Berth is stopped or refused.
func (p *planner) protectOldPods(plan *Plan) {
	c := ChildOf[*appsv1.Deployment](*plan)
	if plan.Hold != None && (plan.Hold != Waiting || plan.ChangesPods) || stopsOldPodsFirst(child.As[*appsv1.Deployment](c.Desired)) {
		return
	}
	// A halt has to wait for the new ReplicaSet, which a paused Deployment would not get.
	p.amend(c, func(desired *appsv1.Deployment) {
		metadata.Annotate(desired, child.AnnotationEndlessSoak, oldPodsHaveTraffic)
	})
	// Until the Service has singled out the old pods, it would send a new one requests on a port that it lacks.
	if i := slices.IndexFunc(plan.Steps, func(step Step) bool { return child.Is[*corev1.Service](step.Desired) }); i >= 0 && plan.ChangesPods {
		service := plan.Steps[i]
		plan.Steps = slices.Insert(slices.Delete(plan.Steps, i, i+1), 0, service)
	}
}

// steerEarlierRollout looks after the rollout that is under way while the next one is held. A halt stays until that can begin.
func (p *planner) steerEarlierRollout(c *child.Child) {
	p.amend(c, func(desired *appsv1.Deployment) {
		for _, key := range []string{child.AnnotationEndlessSoak, child.AnnotationHalted} {
			metadata.Annotate(desired, key, c.Live.GetAnnotations()[key])
		}
		p.steerRollout(desired, false)
	})
}

// amend edits the desired Deployment and brings its hashes up to date, so that the write does not pass for a repair.
func (p *planner) amend(c *child.Child, edit func(desired *appsv1.Deployment)) {
	desired := child.As[*appsv1.Deployment](c.Desired).DeepCopy()
	edit(desired)
	*c = *child.New(p.app, desired, c.Live, c.Last)
}
