package snapshot

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// The notes that Berth leaves on a run that it ends. Kubernetes calls every such run failed.
const (
	AnnotationEnded     = "berth.dev/ended"
	AnnotationSucceeded = "berth.dev/succeeded"
	AnnotationUnstarted = "berth.dev/unstarted"
)

// Run is one run of a job, of preDeploy or of a requested task.
type Run struct {
	*batchv1.Job
	// Pods are read only while they can tell something new. The newest is last.
	Pods []corev1.Pod
	// Events, if they were read, are about the last pod, or about the Job if it has none.
	Events Events
}

// PreDeploys are the runs of preDeploy under an app's name.
type PreDeploys struct {
	// Latest is the app's own last run, or nil.
	Latest *Run
	// Busy says that a run has not ended, even one of an earlier app or whose Job has been deleted.
	Busy bool
}

// LastPod returns the pod of the latest attempt, or nil.
func (r Run) LastPod() *corev1.Pod {
	if len(r.Pods) == 0 {
		return nil
	}
	return &r.Pods[len(r.Pods)-1]
}

// RunEnd returns the condition with which a run ended, or nil.
func RunEnd(run *batchv1.Job) *batchv1.JobCondition {
	for i, condition := range run.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed) {
			return &run.Status.Conditions[i]
		}
	}
	return nil
}
