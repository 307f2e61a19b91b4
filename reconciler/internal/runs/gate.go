package runs

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// AnnotationAdmitted holds the uid of the only pod of a Job that may ever start. It is written once.
const AnnotationAdmitted = "berth.dev/admitted-pod"

// EventNotAdmitted is the reason of the event that says why a pod's gate could not be opened.
const EventNotAdmitted = "FailedAdmit"

// IsGated reports whether a pod has never been let start.
func IsGated(pod corev1.Pod) bool { return slices.Contains(pod.Spec.SchedulingGates, render.RunGate) }

// IsSpare reports whether a pod will never start, because its Job has admitted another.
func IsSpare(job *batchv1.Job, pod corev1.Pod) bool {
	admitted := job.Annotations[AnnotationAdmitted]
	return IsGated(pod) && admitted != "" && admitted != string(pod.UID)
}

// HasLostPod reports whether the pod that a run admitted is gone. Its command may have started.
func HasLostPod(run snapshot.Run) bool {
	return run.Annotations[AnnotationAdmitted] != "" && len(run.Pods) == 0
}

// Verdict says what to do about the pods that wait at a Job's gate. At most one field is set.
type Verdict struct {
	Admit  *corev1.Pod
	Delete []corev1.Pod
	End    *Ending
}

// AtGate decides on a Job's pods, which must have been read after the Job.
func AtGate(job *batchv1.Job, pods []corev1.Pod) Verdict {
	waiting := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return !IsGated(pod) || pod.DeletionTimestamp != nil })
	uid := job.Annotations[AnnotationAdmitted]
	admitted := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return string(pod.UID) == uid })
	switch {
	case len(waiting) == 0:
	case snapshot.RunEnd(job) != nil:
		// Kubernetes no longer looks at this Job, and would leave them.
		return Verdict{Delete: waiting}
	case IsEnding(job):
	case uid == "" && len(waiting) == 1:
		return Verdict{Admit: &waiting[0]}
	case uid == "":
		// Kubernetes is about to delete all but one, and might choose another than Berth would.
	case admitted < 0, pods[admitted].Status.Phase == corev1.PodFailed:
		// Deleting a pod fails its Job, which would otherwise wait for the spare until its deadline.
		return Verdict{Delete: waiting}
	case pods[admitted].DeletionTimestamp != nil:
	case IsGated(pods[admitted]):
		return Verdict{Admit: &pods[admitted]}
	case pods[admitted].Status.Phase == corev1.PodSucceeded:
		return Verdict{End: &Ending{Run: job, Succeeded: true, Message: "Kubernetes made a second pod for it, which Berth did not let start."}}
	}
	return Verdict{}
}
