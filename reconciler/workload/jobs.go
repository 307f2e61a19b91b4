package workload

import (
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

const (
	// labelJob holds a job's name, on its runs and their pods.
	labelJob = "berth.dev/job"
	// labelJobOf holds the app's name on those pods, which must not have berthv1.LabelApp.
	labelJobOf = "berth.dev/job-of"
	// maxCronJobName leaves room for what Kubernetes appends to name a run.
	maxCronJobName = 52
)

func renderJobs(app *berthv1.AppService) (cronJobs []client.Object) {
	for _, job := range app.Spec.Jobs {
		pod := renderJobPod(app, job)
		run := map[string]string{berthv1.LabelApp: app.Name, labelJob: job.Name}
		if files := pod.Labels[labelFiles]; files != "" {
			run[labelFiles] = files
		}
		cronJobs = append(cronJobs, &batchv1.CronJob{
			ObjectMeta: objectMeta(app, childName(app, job.Name, maxCronJobName)),
			Spec: batchv1.CronJobSpec{
				Schedule:          job.Schedule,
				TimeZone:          job.TimeZone,
				Suspend:           &job.Suspend,
				ConcurrencyPolicy: batchv1.ForbidConcurrent,
				JobTemplate: batchv1.JobTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: run},
					Spec:       batchv1.JobSpec{BackoffLimit: job.BackoffLimit, ActiveDeadlineSeconds: job.ActiveDeadlineSeconds, Template: pod},
				},
			},
		})
	}
	return cronJobs
}

func renderJobPod(app *berthv1.AppService, job berthv1.Job) corev1.PodTemplateSpec {
	pod := basePod(app)
	// The Service must never send a request to a job.
	maps.DeleteFunc(pod.Labels, func(key, _ string) bool {
		_, selects := app.Spec.Selector[key]
		return selects
	})
	pod.Labels[labelJob], pod.Labels[labelJobOf] = job.Name, app.Name
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever

	c := &pod.Spec.Containers[0]
	c.Command, c.Args, c.Resources = job.Command, job.Args, ptr.Deref(job.Resources, c.Resources)
	c.ReadinessProbe, c.LivenessProbe, c.StartupProbe, c.Lifecycle = nil, nil, nil, nil
	for _, variable := range job.Env {
		// In place, so that the variables which refer to it still follow it.
		if i := slices.IndexFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == variable.Name }); i >= 0 {
			c.Env[i] = variable
		} else {
			c.Env = append(c.Env, variable)
		}
	}
	// A disk attaches to one node, so the job must run where the app does.
	if fewest, _ := replicaRange(app); len(app.Spec.Storage) > 0 && fewest > 0 {
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
				TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: ownPods(app)},
			}},
		}}
	}
	return pod
}

var cronJobs = kindFor[*batchv1.CronJob, *batchv1.CronJobList]{
	hashOf:    func(job *batchv1.CronJob) string { return berthv1.Hash(job.Spec) },
	replaceIn: func(next, desired *batchv1.CronJob) { next.Spec = desired.Spec },
}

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
			if runs[i].Labels[labelJob] == job.Name {
				noteRun(&status, &runs[i])
			}
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func noteRun(status *berthv1.JobStatus, run *batchv1.Job) {
	end := jobEnd(run)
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

// jobEnd returns the condition with which a run ended, or nil.
func jobEnd(run *batchv1.Job) *batchv1.JobCondition {
	for i, condition := range run.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed) {
			return &run.Status.Conditions[i]
		}
	}
	return nil
}
