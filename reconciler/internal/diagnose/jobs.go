package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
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
			status.Running = false
		}
		known := status.LastFinishTime
		for _, run := range p.Seen.Runs {
			switch end := snapshot.RunEnd(run.Job); {
			case run.Labels[render.LabelJob] != job.Name:
			case end == nil:
				status.Running = true
				findings = append(findings, p.checkRun(job.Name, run)...)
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
func (p Pass) checkRun(job string, run snapshot.Run) []finding.Finding {
	if obstacle := snapshot.StartObstacle(cmp.Or(run.LastPod(), new(corev1.Pod))); obstacle != "" {
		return []finding.Finding{finding.New(reason.JobFailed, "A run of job %s cannot start: %s", job, cmp.Or(causeOf(obstacle), obstacle)).
			WithHint("The job does not run again while this one waits. Berth ends it once you change the image or the job.")}
	}
	main := render.MainContainer(p.App)
	for i := range run.Pods {
		if exit := snapshot.LastExit(snapshot.Container(&run.Pods[i], main)); exit != nil && exit.ExitCode != 0 {
			f := finding.New(reason.JobFailed, "A run of job %s is being tried again. Its command exited with code %d.", job, exit.ExitCode).In(main)
			f.Pod = run.Pods[i].Name
			return []finding.Finding{f}
		}
	}
	return nil
}

// resultOf returns the status of a job that has had only this run.
func (p Pass) resultOf(run snapshot.Run, end *batchv1.JobCondition) berthv1.JobStatus {
	result := berthv1.JobStatus{LastResult: failed, LastFinishTime: &end.LastTransitionTime, Message: end.Message}
	pod := cmp.Or(run.LastPod(), new(corev1.Pod))
	exit := snapshot.LastExit(snapshot.Container(pod, render.MainContainer(p.App)))
	switch status := evictionOf(pod, p.Seen.Events); {
	case run.Annotations[snapshot.AnnotationEnded] != "":
		if result.Message = run.Annotations[snapshot.AnnotationEnded]; run.Annotations[snapshot.AnnotationSucceeded] == "true" {
			result.LastResult = succeeded
		}
	case status.Reason == "Evicted":
		result.Message = "A node evicted its pod. " + status.Message
	case end.Type == batchv1.JobComplete:
		result.LastResult, result.Message = succeeded, ""
	case exit == nil || end.Reason == batchv1.JobReasonDeadlineExceeded:
	case exit.Reason == "OOMKilled":
		result.Message, result.Pod = "It was killed for running out of memory.", pod.Name
	case exit.Reason == "StartError":
		result.Message = "Its command cannot start: " + causeOf(exit.Message)
	default:
		result.Message, result.Pod = fmt.Sprintf("Its command exited with code %d.", exit.ExitCode), pod.Name
	}
	result.Message = refusal.Shorten(result.Message)
	return result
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
