package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// probationPeriod is how long after a rollout was first ready it can still fail.
const probationPeriod = 5 * time.Minute

// wasReady reports whether the present pod template is the last one that was ready with pods.
func (p Pass) wasReady(w snapshot.Workload) bool {
	return p.App.Status.Probation != nil && p.App.Status.Probation.Template == berthv1.Hash(w.Deployment.Spec.Template)
}

// failsProbation reports whether a container keeps restarting, and began to within the probation.
func (p Pass) failsProbation(w snapshot.Workload) bool {
	return p.wasReady(w) && slices.ContainsFunc(snapshot.RestartingContainers(p.Seen.Time, w.PodsOf(w.Current())...), func(c corev1.ContainerStatus) bool {
		// A loop shows at the second exit, and the run that ends then began with the first.
		began, end := metav1.NewTime(p.Seen.Time), p.App.Status.Probation.EndTime
		if exit := snapshot.LastExit(c); exit != nil && exit.StartedAt.Unix() > 0 {
			began = exit.StartedAt
		}
		return p.App.Status.FailedProbation || end != nil && began.Before(end)
	})
}

// probation returns what to remember of the last pods that were ready.
func (p Pass) probation(w snapshot.Workload, status berthv1.AppServiceStatus) *berthv1.Probation {
	before := p.App.Status
	switch {
	case before.FailedProbation && !status.FailedProbation:
		return nil // These pods have to prove themselves again.
	case status.State != berthv1.Ready || status.Replicas.Desired == 0 || p.wasReady(w):
		return before.Probation
	}
	next := &berthv1.Probation{Template: berthv1.Hash(w.Deployment.Spec.Template)}
	if before.ReadyGeneration == status.ReadyGeneration {
		// Pods that are replaced with no new revision, as for a changed Secret, are no verdict on an old one.
		next.EndTime = ptr.Deref(before.Probation, berthv1.Probation{}).EndTime
		return next
	}
	// Pods that have been ready for long, as after an adoption or a rollback, have served their probation.
	var lastReady time.Time
	for _, pod := range w.PodsOf(w.Current()) {
		if since := ptr.Deref(snapshot.ReadySince(pod), metav1.NewTime(p.Seen.Time)); since.After(lastReady) && !snapshot.HasEnded(pod) {
			lastReady = since.Time
		}
	}
	start := p.Seen.Time
	if available := lastReady.Add(seconds(w.Deployment.Spec.MinReadySeconds)); !lastReady.IsZero() && available.Before(start) {
		start = available
	}
	next.EndTime = new(metav1.NewTime(start.Add(probationPeriod)))
	return next
}
