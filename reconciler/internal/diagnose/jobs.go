package diagnose

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// jobStatuses brings each job's status up to date with its runs. What it knew
// before stays, as Kubernetes keeps only the last few.
func jobStatuses(app *berthv1.AppService, runs []batchv1.Job) (statuses []berthv1.JobStatus) {
	for _, job := range app.Spec.Jobs {
		status := berthv1.JobStatus{Name: job.Name}
		if i := slices.IndexFunc(app.Status.Jobs, func(known berthv1.JobStatus) bool { return known.Name == job.Name }); i >= 0 {
			status = app.Status.Jobs[i]
			status.Running = false
		}
		for i := range runs {
			if runs[i].Labels[render.LabelJob] == job.Name {
				noteRun(&status, &runs[i])
			}
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func noteRun(status *berthv1.JobStatus, run *batchv1.Job) {
	end := snapshot.RunEnd(run)
	if end == nil {
		status.Running = true
		return
	}
	at, succeeded := end.LastTransitionTime, end.Type == batchv1.JobComplete
	if succeeded && (status.LastSuccessTime == nil || status.LastSuccessTime.Before(&at)) {
		status.LastSuccessTime = &at
	}
	// Times are whole seconds. Of two runs that end in one, the failure is shown.
	switch newer := status.LastFinishTime == nil || status.LastFinishTime.Before(&at); {
	case newer && succeeded:
		status.LastFinishTime, status.LastResult, status.Message = &at, "SUCCEEDED", ""
	case newer, !succeeded && status.LastResult == "SUCCEEDED" && status.LastFinishTime.Equal(&at):
		status.LastFinishTime, status.LastResult, status.Message = &at, "FAILED", refusal.Shorten(end.Message)
	}
}
