// Package runs tells how a Job is doing, whether a schedule, a rollout or a caller started it. It is pure.
package runs

import (
	"cmp"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Result is what a run's Job, pods and events say of it.
type Result struct {
	State berthv1.RunState
	// Message says why it is not starting or has failed, or why Berth had to end it.
	Message string
	// Pod, unless empty, is a pod whose output says more.
	Pod        string
	ExitCode   *int32
	Start, End *metav1.Time
	// Each of these says more of a run that has failed. An unseen one lost its pod, and its exit code with it.
	NeverStarted, Cancelled, Unseen bool
}

// Judge returns how a run is doing. main names the container of its command.
func Judge(run snapshot.Run, main string) Result {
	// Before Kubernetes 1.31, a Job ends while its pod is still stopping.
	if end := snapshot.RunEnd(run.Job); end != nil && !slices.ContainsFunc(run.Pods, MayRun) {
		return Ended(run, end, main)
	}
	if start := startOf(run, main); start != nil {
		return Result{State: berthv1.RunRunning, Start: start}
	}
	return Result{State: berthv1.RunPending, Message: Obstacle(run)}
}

// MayRun reports whether a pod's containers could be running, or could yet start.
func MayRun(pod corev1.Pod) bool { return !snapshot.HasEnded(&pod) }

// startOf returns when the command first started, or nil.
func startOf(run snapshot.Run, main string) *metav1.Time {
	for i := range run.Pods {
		switch state := snapshot.Container(&run.Pods[i], main).State; {
		case state.Running != nil:
			return &state.Running.StartedAt
		case state.Terminated != nil && state.Terminated.StartedAt.Unix() > 0:
			return &state.Terminated.StartedAt
		}
	}
	return nil
}

// Obstacle says what keeps a run's pod from being made or from starting, or returns "".
func Obstacle(run snapshot.Run) string {
	pod := cmp.Or(run.LastPod(), new(corev1.Pod))
	obstacle := snapshot.StartObstacle(pod)
	isObstacle := func(event *corev1.Event) bool {
		return slices.Contains(failuresToStart, event.Reason) || event.Reason == EventNotAdmitted && IsGated(*pod)
	}
	// Only events tell of a pod that was refused or of a mount that fails, and a back-off does not repeat its cause.
	if event := run.Events.Latest(isObstacle); event != nil && refusal.Cause(obstacle) == "" {
		obstacle = event.Message
	}
	return refusal.Shorten(cmp.Or(refusal.Cause(obstacle), obstacle))
}

var failuresToStart = []string{"FailedCreate", "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", "Failed"}

// Ended returns the result of a run whose Job has ended with a condition.
func Ended(run snapshot.Run, end *batchv1.JobCondition, main string) Result {
	r := Result{State: berthv1.RunFailed, Message: end.Message, Start: startOf(run, main), End: &end.LastTransitionTime}
	pod := cmp.Or(run.LastPod(), new(corev1.Pod))
	exit := snapshot.LastExit(snapshot.Container(pod, main))
	if exit != nil && r.Start != nil {
		r.ExitCode = &exit.ExitCode
	}
	// A pod that is evicted and exits with 0 counts as succeeded, and only an event says otherwise.
	eviction := run.Events.Latest(func(event *corev1.Event) bool { return event.Reason == "Evicted" })
	isUnstarted := run.Annotations[snapshot.AnnotationUnstarted] != ""
	switch ending := run.Annotations[snapshot.AnnotationEnded]; {
	case eviction != nil:
		r.Message = "A node evicted its pod. " + eviction.Message
	case pod.Status.Reason == "Evicted":
		r.Message = "A node evicted its pod. " + pod.Status.Message
	case end.Type == batchv1.JobComplete, run.Annotations[snapshot.AnnotationSucceeded] == "true":
		r.State, r.ExitCode = berthv1.RunSucceeded, new(int32(0))
		if r.Message = ""; end.Type != batchv1.JobComplete {
			r.Message = ending
		}
	case isUnstarted && r.Start != nil:
		r.Message = "Its command started just as Berth gave up waiting for that, and was stopped."
	case ending != "":
		r.Message, r.Cancelled, r.NeverStarted = ending, ending == Cancelled, isUnstarted
		if r.Start != nil {
			r.Pod = pod.Name
		}
	case IsHeld(run.Job):
		r.Message, r.NeverStarted = "The cluster did not get the order to start it in time.", true
	case end.Reason == batchv1.JobReasonDeadlineExceeded:
	case pod.Status.Reason == "DeadlineExceeded" && r.Start == nil:
		r.Message, r.NeverStarted = "Its time ran out before its command started. "+Obstacle(run), true
	case pod.Status.Reason == "DeadlineExceeded":
		r.Message, r.Pod = "It was stopped for taking longer than its timeoutSeconds.", pod.Name
	case pod.Name == "" || exit != nil && exit.Reason == "ContainerStatusUnknown":
		r.Message, r.Unseen, r.ExitCode = "Its pod is gone, as when a node is drained or lost, so no one can tell how far it got.", true, nil
	case exit == nil:
		r.Message = cmp.Or(pod.Status.Message, r.Message)
	case exit.Reason == "OOMKilled":
		r.Message, r.Pod = "It was killed for running out of memory.", pod.Name
	case exit.Reason == "StartError":
		r.Message = "Its command cannot start: " + refusal.Cause(exit.Message)
	default:
		r.Message, r.Pod = fmt.Sprintf("Its command exited with code %d.", exit.ExitCode), pod.Name
	}
	r.Message = refusal.Shorten(r.Message)
	return r
}

// AnnotationHeld is on a Job that may make no pod until the server has said so.
const AnnotationHeld = "berth.dev/held"

// IsHeld reports whether a Job has never been let make a pod.
func IsHeld(job *batchv1.Job) bool { return job.Annotations[AnnotationHeld] != "" }
