package render

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

// The marks of the Jobs that Berth makes itself. Each such Job is one task, and its name is the task's id.
const (
	// LabelTaskKind is on those Jobs and their pods.
	LabelTaskKind = "berth.dev/task-kind"
	KindPreDeploy = "pre-deploy"
	KindRequested = "requested"

	// AnnotationTaskRevision is the generation of the app that the Job was made from.
	AnnotationTaskRevision = "berth.dev/revision"
	// AnnotationStartBy is when a Job that has not started its command is given up.
	AnnotationStartBy = "berth.dev/start-by"
)

const (
	// StartWindow is how long a task may take to start.
	StartWindow = 10 * time.Minute
	// taskRetention is as long as an idempotency key lasts, so that a request which is
	// repeated after a database restore still finds the Job of its first try.
	taskRetention           = 24 * time.Hour
	defaultPreDeploySeconds = 600
)

// RunGate keeps a pod of those Jobs from starting, until package gate has chosen it as the only one.
var RunGate = corev1.PodSchedulingGate{Name: "berth.dev/at-most-once"}

// PreDeploy returns the Job of the nth run of spec.preDeploy. Two passes that
// race to start a run choose the same name, so only one of them can.
func PreDeploy(app *berthv1.AppService, n int32, now time.Time) *batchv1.Job {
	name := childName(app, fmt.Sprintf("pre-deploy-%.5s-%d", berthv1.Hash(app.UID), n), 63)
	return renderTask(app, name, KindPreDeploy, preDeployCommand(app.Spec.PreDeploy), now, now.Add(StartWindow))
}

func preDeployCommand(pre *berthv1.PreDeploy) berthv1.Job {
	return berthv1.Job{
		Command: pre.Command, Args: pre.Args, Env: pre.Env, Resources: pre.Resources,
		ActiveDeadlineSeconds: new(int64(cmp.Or(pre.TimeoutSeconds, defaultPreDeploySeconds))),
	}
}

// Task returns the Job of a requested task, and the files that it mounts. The command must have a deadline.
func Task(app *berthv1.AppService, name string, command berthv1.Job, now, startBy time.Time) (*batchv1.Job, []child.Object) {
	return renderTask(app, name, KindRequested, command, now, startBy), renderFiles(app)
}

func renderTask(app *berthv1.AppService, name, kind string, command berthv1.Job, now, startBy time.Time) *batchv1.Job {
	pod := renderJobPod(app, *command.DeepCopy())
	if pod.Labels[LabelTaskKind] = kind; command.Name == "" {
		delete(pod.Labels, LabelJob)
	}
	if affinity := pod.Spec.Affinity; affinity != nil {
		// An adopted pod lacks Berth's label until its first rollout, which may be waiting for this very run.
		affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchLabels = Selector(app)
	}
	// The kubelet keeps this deadline, and leaves the pod with its log. The Job's own would delete both.
	pod.Spec.ActiveDeadlineSeconds = command.ActiveDeadlineSeconds
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{RunGate}
	PodOptions{Safe: true}.addToContainers(app, &pod.Spec, app.Spec.Control.PinnedDigest)

	job := &batchv1.Job{ObjectMeta: objectMeta(app, name), Spec: batchv1.JobSpec{
		Template:    pod,
		Completions: new(int32(1)),
		// With no retries, a pod that fails or is deleted ends the Job.
		BackoffLimit:            new(int32(0)),
		ActiveDeadlineSeconds:   LastDeadline(&pod.Spec, startBy.Sub(now)),
		TTLSecondsAfterFinished: new(int32(taskRetention.Seconds())),
	}}
	PinSecrets(app, job)
	for _, key := range []string{LabelTaskKind, LabelJob, LabelFiles} {
		if value := pod.Labels[key]; value != "" {
			job.Labels[key] = value
		}
	}
	job.Annotations[AnnotationTaskRevision] = strconv.FormatInt(app.AppGeneration(), 10)
	job.Annotations[AnnotationStartBy] = startBy.UTC().Format(time.RFC3339)
	return job
}

// LastDeadline returns the deadline of a task's Job, which ends it if both the reconciler and its node are away.
func LastDeadline(pod *corev1.PodSpec, startWithin time.Duration) *int64 {
	return new(int64((startWithin + time.Minute).Seconds()) + *pod.ActiveDeadlineSeconds)
}

// RunPods selects the pods of every run under an app's name, whatever started it.
func RunPods(app *berthv1.AppService) map[string]string {
	return map[string]string{labelJobOf: app.Name}
}

// PreDeployPods selects the pods of every run of preDeploy under an app's name.
func PreDeployPods(app *berthv1.AppService) map[string]string {
	return map[string]string{labelJobOf: app.Name, LabelTaskKind: KindPreDeploy}
}
