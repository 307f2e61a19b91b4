package render

import (
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

const (
	// LabelJob holds a job's name, on its runs and their pods.
	LabelJob = "berth.dev/job"
	// labelJobOf holds the app's name on those pods, which must not have berthv1.LabelApp.
	labelJobOf = "berth.dev/job-of"
	// maxCronJobName leaves room for what Kubernetes appends to name a run.
	maxCronJobName = 52
)

func renderJobs(app *berthv1.AppService) (cronJobs []child.Object) {
	for _, job := range app.Spec.Jobs {
		pod := renderJobPod(app, job)
		run := map[string]string{berthv1.LabelApp: app.Name, LabelJob: job.Name}
		if files := pod.Labels[LabelFiles]; files != "" {
			run[LabelFiles] = files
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
	pod.Labels[LabelJob], pod.Labels[labelJobOf] = job.Name, app.Name
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever

	// A native sidecar, such as a database proxy, is stopped by the kubelet once the command ends.
	for _, c := range app.Spec.InitContainers {
		if c.RestartPolicy != nil {
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, renderExtra(*c.DeepCopy()))
		}
	}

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
	if fewest, _ := ReplicaRange(app); len(app.Spec.Storage) > 0 && fewest > 0 {
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
				TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: ownPods(app)},
			}},
		}}
	}
	return pod
}
