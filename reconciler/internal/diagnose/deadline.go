package diagnose

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/snapshot"
)

func diagnoseDeadline(w snapshot.Workload, current *appsv1.ReplicaSet, readyPods int32, progress *berthv1.RolloutProgress, now time.Time) []finding.Finding {
	deployment := w.Deployment
	deadline, last := deadlineOf(deployment), progress.ProgressTime
	overdue := slices.ContainsFunc(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		// Kubernetes can miss a return to an earlier template, and then keeps no deadline. Nor does it for a halted rollout.
		if c.Reason == "NewReplicaSetAvailable" || c.Reason == "DeploymentPaused" {
			return last != nil && now.Sub(last.Time) > deadline && w.Available(current, now) < ptr.Deref(deployment.Spec.Replicas, 1)
		}
		// The condition can outlive its rollout, but it names the ReplicaSet that it is about.
		return c.Reason == "ProgressDeadlineExceeded" && strings.Contains(c.Message, current.Name)
	})
	// Kubernetes takes the pods that a scale adds for progress, ready or not.
	stillOverdue := readyPods <= progress.ReadyPods && slices.ContainsFunc(progress.Faults, func(f berthv1.Fault) bool {
		return f.Reason == reason.DeadlineExceeded && f.Fatal
	})
	if !overdue && !stillOverdue {
		return nil
	}
	// It also keeps the condition when the deadline is raised, but that is a rollout with its own time.
	return []finding.Finding{finding.New(reason.DeadlineExceeded, "The rollout has stopped making progress. Its deadline is %s.", deadline).
		WithHint("Solve any other problem first. If the app is only slow to start, raise rollout.deadlineSeconds, now %.0f.", deadline.Seconds()).
		FatalIf(now.Sub(progress.StartTime.Time) >= deadline)}
}

func deadlineOf(deployment *appsv1.Deployment) time.Duration {
	return seconds(ptr.Deref(child.SpecWithRealTimes(deployment).ProgressDeadlineSeconds, 0))
}
