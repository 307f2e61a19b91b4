package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/runs"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// annotationRescheduled says when a CronJob last got another schedule, or was resumed.
const annotationRescheduled = "berth.dev/rescheduled"

// skipPastRuns keeps a new schedule from starting a run at once. Kubernetes makes up for
// the latest time in a schedule that had no run, even if that schedule did not yet exist.
// A starting deadline prevents that. It goes after the first run, so that an outage delays runs and drops none.
func (p *planner) skipPastRuns(desired []child.Object) {
	for _, object := range desired {
		job, live := child.As[*batchv1.CronJob](object), child.As[*batchv1.CronJob](p.seen.Live(object))
		if job == nil || live == nil {
			continue
		}
		skipBefore := func(moment time.Time) {
			job.Spec.StartingDeadlineSeconds = new(int64(60))
			metadata.Annotate(job, annotationRescheduled, moment.UTC().Format(time.RFC3339))
		}
		since, err := time.Parse(time.RFC3339, live.Annotations[annotationRescheduled])
		if last := live.Status.LastScheduleTime; err == nil && (last == nil || last.Time.Before(since)) {
			skipBefore(since)
		}
		// Putting back a hand edit is no new schedule.
		if !sameSchedule(job, live) && child.CronJobs.Hash(job) != p.seen.LastWrite(job).Rendered {
			skipBefore(p.seen.Time)
		}
	}
}

func sameSchedule(a, b *batchv1.CronJob) bool {
	return a.Spec.Schedule == b.Spec.Schedule && ptr.Equal(a.Spec.TimeZone, b.Spec.TimeZone) && ptr.Deref(a.Spec.Suspend, false) == ptr.Deref(b.Spec.Suspend, false)
}

// rescheduled returns a CronJob's child with the new schedule and the live pods, or nil if it has that schedule.
func (p *planner) rescheduled(c *child.Child) *child.Child {
	job, live := child.As[*batchv1.CronJob](c.Desired), child.As[*batchv1.CronJob](c.Live)
	if live == nil || sameSchedule(job, live) {
		return nil
	}
	job = job.DeepCopy()
	job.Spec.JobTemplate = live.Spec.JobTemplate
	return child.New(p.app, job, live, c.Last)
}

// Ending stops a run that would never end by itself, and so would keep another from running.
type Ending = runs.Ending

// stuckAfter is how long a run gets to start, or to end after its command has.
const stuckAfter = 30 * time.Second

func (p *planner) endStuckRuns() (endings []Ending) {
	for _, run := range p.seen.Runs {
		if runs.IsEnding(run.Job) {
			continue
		}
		pod := cmp.Or(run.LastPod(), new(corev1.Pod))
		main := snapshot.Container(pod, render.MainContainer(p.app)).State
		other := slices.IndexFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
		switch {
		case main.Terminated != nil && other >= 0 && p.seen.Time.Sub(main.Terminated.FinishedAt.Time) > stuckAfter:
			endings = append(endings, Ending{Run: run.Job, Succeeded: main.Terminated.ExitCode == 0, Message: fmt.Sprintf(
				"The command exited with code %d. Berth ended the run, as container %s went on running.", main.Terminated.ExitCode, pod.Status.ContainerStatuses[other].Name)})
		case main.Terminated == nil && main.Running == nil && p.isOutdated(run) && p.cannotStart(run):
			endings = append(endings, Ending{Run: run.Job, Unstarted: true, Message: "The run could not start. Berth ended it, as the job has changed since."})
		}
	}
	return endings
}

// cannotStart is false of a run that is only slow to start, as when its image is large.
func (p *planner) cannotStart(run snapshot.Run) bool {
	pod := run.LastPod()
	if pod == nil {
		return !runs.HasLostPod(run) && p.seen.Time.Sub(run.CreationTimestamp.Time) > stuckAfter
	}
	return snapshot.StartObstacle(pod) != "" || p.seen.Time.Sub(pod.CreationTimestamp.Time) > 20*stuckAfter
}

// isOutdated reports whether the run's CronJob would now make other pods.
func (p *planner) isOutdated(run snapshot.Run) bool {
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(run), metav1.OwnerReference{})
	job := child.As[*batchv1.CronJob](p.seen.Objects[child.Key{Kind: owner.Kind, Name: owner.Name}])
	return job != nil && !equality.Semantic.DeepEqual(job.Spec.JobTemplate.Spec.Template.Spec, run.Spec.Template.Spec)
}
