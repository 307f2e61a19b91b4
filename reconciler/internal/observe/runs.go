package observe

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/runs"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// runs reads the runs of an app's jobs. Their pods are not in the cache, so those are
// asked for only while a run goes on, and once when its end needs explaining.
func (o *Observer) runs(ctx context.Context, app *berthv1.AppService, desired []child.Object, seen *snapshot.Snapshot) error {
	var jobs batchv1.JobList
	if err := o.Cluster.List(ctx, &jobs, indexed(app, ByApp, app.Name)...); err != nil {
		return err
	}
	// With no pods of its own, only its runs can tell which bytes an app's image stands for.
	_, mostPods := render.ReplicaRange(app)
	for i := range jobs.Items {
		run := snapshot.Run{Job: &jobs.Items[i]}
		if end := snapshot.RunEnd(run.Job); end == nil || isNews(app, run, end) && (end.Type == batchv1.JobFailed || hasDiskLimit(desired) || mostPods == 0) {
			var err error
			if run.Pods, err = o.podsOf(ctx, run.Job); err != nil {
				return fmt.Errorf("read the pods of Job %s: %w", run.Name, err)
			}
		}
		seen.Runs = append(seen.Runs, run)
	}
	return nil
}

// isNews reports whether a run ended after the last one in the app's status.
func isNews(app *berthv1.AppService, run snapshot.Run, end *batchv1.JobCondition) bool {
	isOfSpec := slices.ContainsFunc(app.Spec.Jobs, func(job berthv1.Job) bool { return job.Name == run.Labels[render.LabelJob] })
	return isOfSpec && !slices.ContainsFunc(app.Status.Jobs, func(known berthv1.JobStatus) bool {
		return known.Name == run.Labels[render.LabelJob] && known.LastFinishTime != nil && !known.LastFinishTime.Before(&end.LastTransitionTime)
	})
}

// hasDiskLimit reports whether a job's pod can be evicted for what it writes. If
// its command then exits with 0, Kubernetes takes the run for a success.
func hasDiskLimit(desired []child.Object) bool {
	return slices.ContainsFunc(desired, func(object child.Object) bool {
		job, ok := object.(*batchv1.CronJob)
		if !ok {
			return false
		}
		pod := job.Spec.JobTemplate.Spec.Template.Spec
		return !pod.Containers[0].Resources.Limits.StorageEphemeral().IsZero() ||
			slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil })
	})
}

func (o *Observer) podsOf(ctx context.Context, job *batchv1.Job) ([]corev1.Pod, error) {
	key := struct {
		job   types.UID
		ended bool
	}{job.UID, snapshot.RunEnd(job) != nil}
	return remember(o, key, func() ([]corev1.Pod, error) { return o.listPods(ctx, job) })
}

func (o *Observer) listPods(ctx context.Context, job *batchv1.Job) ([]corev1.Pod, error) {
	pods, err := o.Cluster.PodsOf(ctx, job)
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return runs.IsSpare(job, pod) })
	slices.SortStableFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	o.scrubStartErrors(ctx, pods)
	return pods, err
}
