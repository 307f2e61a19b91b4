package faults

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// waitsWereRight holds each READY to what Kubernetes had recorded by the time of the answer.
func waitsWereRight(e *evidence) []violation {
	var found violations
	for _, w := range e.Waits {
		if w.Answer.GetOutcome() != pb.WaitAppServiceResponse_READY {
			continue
		}
		written, ready := w.Written, w.Answer.GetAppService()
		switch {
		case ready.GetUid() != written.GetUid() || ready.GetGeneration() < written.GetGeneration() || ready.GetSpec().GetImage() != written.GetSpec().GetImage():
			found.add(idOf(written), "a Wait for %v was READY with another rollout, %v", written, ready)
		case !slices.ContainsFunc(e.Changes, func(c change) bool {
			deployment, ok := c.Object.(*appsv1.Deployment)
			return ok && c.Revision <= w.Revision && runs(deployment, ready) && rolledOut(deployment)
		}):
			found.add(idOf(written), "a Wait was READY by revision %d, when no Deployment had rolled out %v", w.Revision, ready)
		}
	}
	return found
}

func runs(d *appsv1.Deployment, app *pb.AppService) bool {
	return d.Annotations[berthv1.AnnotationOwner] == app.GetUid() &&
		d.Spec.Template.Spec.Containers[0].Image == app.GetSpec().GetImage() && *d.Spec.Replicas == app.GetSpec().GetReplicas()
}

func rolledOut(d *appsv1.Deployment) bool {
	want, status := *d.Spec.Replicas, d.Status
	return status.ObservedGeneration == d.Generation &&
		status.UpdatedReplicas == want && status.AvailableReplicas >= want && status.Replicas == want
}
