package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/runs"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// The results of a run.
const succeeded, failed = "SUCCEEDED", "FAILED"

// checkJobs brings each job's status up to date with its runs. What it knew before
// stays, as Kubernetes keeps only the last few.
func (p Pass) checkJobs() (statuses []berthv1.JobStatus, findings []finding.Finding) {
	for _, job := range p.App.Spec.Jobs {
		status := berthv1.JobStatus{Name: job.Name}
		if i := slices.IndexFunc(p.App.Status.Jobs, func(known berthv1.JobStatus) bool { return known.Name == job.Name }); i >= 0 {
			status = p.App.Status.Jobs[i]
			status.Running, status.Stuck = false, false
		}
		known := status.LastFinishTime
		for _, run := range p.Seen.Runs {
			switch end := snapshot.RunEnd(run.Job); {
			case run.Labels[render.LabelJob] != job.Name, runs.IsHeld(run.Job), run.Annotations[snapshot.AnnotationEnded] == runs.Cancelled:
			case end == nil:
				ofRun, stuck := p.checkRun(job, run)
				findings, status.Running, status.Stuck = append(findings, ofRun...), true, status.Stuck || stuck
			case known == nil || known.Before(&end.LastTransitionTime) || known.Equal(&end.LastTransitionTime) && status.LastResult == succeeded:
				noteResult(&status, p.resultOf(run, end))
			}
		}
		if status.LastResult == failed {
			f := finding.New(reason.JobFailed, "The last run of job %s failed. %s", job.Name, status.Message).In(render.MainContainer(p.App))
			f.Pod = status.Pod
			findings = append(findings, f)
		}
		statuses = append(statuses, status)
	}
	return statuses, findings
}

// checkRun says what is wrong with a run that has not ended. Kubernetes retries one for over ten minutes by default.
func (p Pass) checkRun(job berthv1.Job, run snapshot.Run) (_ []finding.Finding, stuck bool) {
	// A node that is on its way is no reason to wake anyone.
	const patience = time.Minute
	const blocked = "The job does not run again while this one waits. "
	isLate := p.Seen.Time.Sub(run.CreationTimestamp.Time) > patience
	switch obstacle := runs.Obstacle(run); {
	case obstacle != "":
		return []finding.Finding{finding.New(reason.JobFailed, "A run of job %s cannot start: %s", job.Name, obstacle).
			WithHint(blocked + "Berth ends it once you change the image or the job.")}, isLate
	case len(run.Pods) == 0 && isLate && !runs.IsEnding(run.Job):
		return []finding.Finding{finding.New(reason.JobFailed, "A run of job %s has no pod, as when a quota or admission refuses it.", job.Name).
			WithHint(blocked+"See berth task get for task %s.", run.Name)}, true
	case hangs(job, run, p.Seen.Time):
		return []finding.Finding{finding.New(reason.JobFailed, "A run of job %s has gone on for over an hour, and the job has missed its last two times.", job.Name).
			WithHint(blocked+"If it hangs, cancel task %s, and set the job's activeDeadlineSeconds.", run.Name)}, true
	}
	main := render.MainContainer(p.App)
	for i := range run.Pods {
		if exit := snapshot.LastExit(snapshot.Container(&run.Pods[i], main)); exit != nil && exit.ExitCode != 0 && run.Labels[render.LabelTaskKind] == "" {
			f := finding.New(reason.JobFailed, "A run of job %s is being tried again. Its command exited with code %d.", job.Name, exit.ExitCode).In(main)
			f.Pod = run.Pods[i].Name
			return []finding.Finding{f}, false
		}
	}
	return nil, false
}

// hangs reports whether a run with no deadline has outlasted an hour and two of its job's times.
func hangs(job berthv1.Job, run snapshot.Run, now time.Time) bool {
	start := run.CreationTimestamp.Time
	// The parser panics on some schedules that name a time zone, which Kubernetes refuses anyway.
	if job.ActiveDeadlineSeconds != nil || job.Suspend || now.Sub(start) < time.Hour || strings.Contains(job.Schedule, "TZ") {
		return false
	}
	schedule, err := cron.ParseStandard("TZ=" + ptr.Deref(job.TimeZone, "UTC") + " " + job.Schedule)
	if err != nil {
		return false
	}
	second := schedule.Next(schedule.Next(start))
	return second.After(start) && second.Before(now)
}

// resultOf returns the status of a job that has had only this run.
func (p Pass) resultOf(run snapshot.Run, end *batchv1.JobCondition) berthv1.JobStatus {
	if pod := run.LastPod(); pod != nil {
		run.Events = p.Seen.Events[pod.UID]
	}
	result := runs.Ended(run, end, render.MainContainer(p.App))
	return berthv1.JobStatus{LastResult: string(result.State), LastFinishTime: result.End, Message: result.Message, Pod: result.Pod}
}

// digestOfRuns is the status's imageDigest for an app that has jobs and no pods.
func (p Pass) digestOfRuns() string {
	if _, most := render.ReplicaRange(p.App); most > 0 || len(p.App.Spec.Jobs) == 0 || !p.App.Observed() {
		return ""
	}
	var pods []*corev1.Pod
	for _, run := range p.Seen.Runs {
		// An older run may have had other bytes under the same tag.
		pod := run.LastPod()
		if pod == nil || run.CreationTimestamp.Before(p.App.Status.ObservedTime) {
			continue
		}
		if main := render.MainOf(p.App, &pod.Spec); main != nil && main.Image == p.App.Spec.Image {
			pods = append(pods, &corev1.Pod{ObjectMeta: pod.ObjectMeta, Status: corev1.PodStatus{ContainerStatuses: pod.Status.ContainerStatuses}})
		}
	}
	return cmp.Or(append([]string{p.App.Status.ImageDigest}, snapshot.Digests(pods, render.MainContainer(p.App), p.App.Spec.Image)...)...)
}

// nextLookAtRuns keeps an eye on runs that have not ended, as their pods are not watched.
func (p Pass) nextLookAtRuns() time.Duration {
	if slices.ContainsFunc(p.Seen.Runs, func(run snapshot.Run) bool { return snapshot.RunEnd(run.Job) == nil }) {
		return slowRecheckInterval
	}
	return 0
}

func noteResult(status *berthv1.JobStatus, run berthv1.JobStatus) {
	at := run.LastFinishTime
	if run.LastResult == succeeded && (status.LastSuccessTime == nil || status.LastSuccessTime.Before(at)) {
		status.LastSuccessTime = at
	}
	// Times are whole seconds. Of two runs that end in one, the failure is shown.
	if status.LastFinishTime == nil || status.LastFinishTime.Before(at) || status.LastFinishTime.Equal(at) && run.LastResult == failed {
		status.LastFinishTime, status.LastResult, status.Message, status.Pod = at, run.LastResult, run.Message, run.Pod
	}
}
