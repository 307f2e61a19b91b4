package apply

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/runs"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// End stops a run, and keeps both its result and its output.
//
// Deleting the Job would lose the result, and a Job whose deadline has passed deletes its
// pods. So each running pod gets a deadline of its own, and its node stops it and keeps its log.
func End(ctx context.Context, c *cluster.Client, ending runs.Ending) error {
	pods, err := c.PodsOf(ctx, ending.Run)
	if err != nil {
		return err
	}
	running := slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
	patch := func(before, after client.Object) error {
		return c.Write(ctx, "patch", after, func(ctx context.Context) error {
			return client.IgnoreNotFound(c.Patch(ctx, after, client.MergeFrom(before)))
		})
	}
	// The Job goes first, or it could take the stopped pod for a failure and try again.
	if err := patch(ending.Run, ending.Job(running, time.Now())); err != nil {
		return err
	}
	for _, pod := range running {
		stopped := pod.DeepCopy()
		stopped.Spec.ActiveDeadlineSeconds = new(int64(1))
		if err := patch(&pod, stopped); err != nil {
			return err
		}
	}
	return nil
}

// freeDisks deletes the pods of ended runs that mount some claims. Kubernetes keeps a deleted claim for as long as they exist.
func (w *Writer) freeDisks(ctx context.Context, app *berthv1.AppService, claims []string) error {
	if len(claims) == 0 {
		return nil
	}
	var pods corev1.PodList
	if err := w.cluster.Live.List(ctx, &pods, client.InNamespace(app.Namespace), client.MatchingLabels(render.RunPods(app))); err != nil {
		return err
	}
	isDoomed := func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && slices.Contains(claims, v.PersistentVolumeClaim.ClaimName)
	}
	for _, pod := range pods.Items {
		if snapshot.HasEnded(&pod) && slices.ContainsFunc(pod.Spec.Volumes, isDoomed) {
			if err := w.remove(ctx, &pod); err != nil {
				return err
			}
		}
	}
	return nil
}
