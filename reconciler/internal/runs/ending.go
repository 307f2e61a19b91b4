package runs

import (
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Ending stops a run before its Job would end by itself.
type Ending struct {
	Run       *batchv1.Job
	Succeeded bool
	// Unstarted says that its command had not started.
	Unstarted bool
	Message   string
}

// Job returns the run's Job as it must be for the run to end, given the pods that are running.
func (e Ending) Job(running []corev1.Pod, now time.Time) *batchv1.Job {
	job := e.Run.DeepCopy()
	metadata.Annotate(job, snapshot.AnnotationEnded, e.Message)
	metadata.Annotate(job, snapshot.AnnotationSucceeded, strconv.FormatBool(e.Succeeded))
	if e.Unstarted {
		metadata.Annotate(job, snapshot.AnnotationUnstarted, "true")
	}
	if len(running) == 0 || job.Status.StartTime == nil {
		job.Spec.ActiveDeadlineSeconds = new(int64(1))
		return job
	}
	// The Job ends with the next pod that fails. Its own deadline is for a pod that is never stopped, as on a lost node.
	grace := ptr.Deref(running[0].Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	deadline := int64((now.Sub(job.Status.StartTime.Time) + time.Minute).Seconds()) + grace
	job.Spec.BackoffLimit = new(job.Status.Failed)
	job.Spec.ActiveDeadlineSeconds = new(max(1, min(deadline, ptr.Deref(job.Spec.ActiveDeadlineSeconds, deadline))))
	return job
}

// Cancelled is the message of the ending that a caller asks for.
const Cancelled = "It was cancelled."

// IsEnding reports whether a Job has ended, or has been told to.
func IsEnding(job *batchv1.Job) bool {
	return snapshot.RunEnd(job) != nil || job.Annotations[snapshot.AnnotationEnded] != ""
}

// Overdue returns the ending of a task that has not started in time, or nil.
func Overdue(run snapshot.Run, main string, now time.Time) *Ending {
	startBy, err := time.Parse(time.RFC3339, run.Annotations[render.AnnotationStartBy])
	if err != nil || !now.After(startBy) || IsEnding(run.Job) || HasLostPod(run) || startOf(run, main) != nil {
		return nil
	}
	return &Ending{Run: run.Job, Unstarted: true, Message: "It did not start within 10 minutes. " + Obstacle(run)}
}
