package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/predeploy"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/runs"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// preDeploys reads the runs of preDeploy, while one is due or under way. It asks the
// API server, because a run that the cache lacked would get a second one beside it.
func (o *Observer) preDeploys(ctx context.Context, app *berthv1.AppService, _ []child.Object, seen *snapshot.Snapshot) error {
	record := predeploy.Read(app, seen.Stable().Deployment)
	isUnrecorded := func(run snapshot.Run) bool { return predeploy.Number(run.Job) > record.Runs }
	if !record.IsDue() && !record.IsUnderWay() && !slices.ContainsFunc(seen.Runs, isUnrecorded) {
		return nil
	}
	var (
		jobs batchv1.JobList
		pods corev1.PodList
	)
	namespace := client.InNamespace(app.Namespace)
	// Jobs are read first, so that one which has ended has made all the pods that it ever will.
	if err := errors.Join(
		o.Cluster.Live.List(ctx, &jobs, namespace, client.MatchingLabels{berthv1.LabelApp: app.Name, render.LabelTaskKind: render.KindPreDeploy}),
		o.Cluster.Live.List(ctx, &pods, namespace, client.MatchingLabels(render.PreDeployPods(app))),
	); err != nil {
		return fmt.Errorf("read the runs of preDeploy: %w", err)
	}
	found := &snapshot.PreDeploys{Busy: slices.ContainsFunc(pods.Items, runs.MayRun)}
	var latest *batchv1.Job
	for i := range jobs.Items {
		job := &jobs.Items[i]
		found.Busy = found.Busy || snapshot.RunEnd(job) == nil
		if child.Owns(app, job) && (latest == nil || predeploy.Number(job) > predeploy.Number(latest)) {
			latest = job
		}
	}
	if latest != nil {
		run, err := o.Run(ctx, latest)
		if err != nil {
			return err
		}
		found.Latest = &run
	}
	seen.PreDeploys = found
	return nil
}

// Run reads a Job's pods as they are now, with the events that can say why it has not started or how it ended.
func (o *Observer) Run(ctx context.Context, job *batchv1.Job) (run snapshot.Run, err error) {
	run.Job = job
	if run.Pods, err = o.listPods(ctx, job); err != nil {
		return run, fmt.Errorf("read the pods of Job %s: %w", job.Name, err)
	}
	subject := job.UID
	if pod := run.LastPod(); pod != nil && pod.Status.Phase == corev1.PodRunning {
		return run, nil
	} else if pod != nil {
		subject = pod.UID
	}
	var events corev1.EventList
	if err := o.Cluster.Live.List(ctx, &events, client.InNamespace(job.Namespace), client.MatchingFields{"involvedObject.uid": string(subject)}); err != nil {
		return run, fmt.Errorf("read the events of Job %s: %w", job.Name, err)
	}
	run.Events = events.Items
	for i := range run.Events {
		if event, pod := &run.Events[i], run.LastPod(); pod != nil && event.Reason == "Failed" {
			event.Message = o.scrubOutput(ctx, pod, event.Message)
		}
	}
	return run, nil
}
