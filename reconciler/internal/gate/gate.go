// Package gate lets only one pod of a task or a migration start.
//
// A Job does not promise that. Kubernetes makes a second pod if it loses track of the first, as when
// the API server fails at the wrong moment. So every such pod is made with a scheduling gate, and
// this controller writes one pod's uid on the Job before it opens that pod's gate.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"berth.dev/berth/reconciler/internal/apply"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/observe"
	"berth.dev/berth/reconciler/internal/queue"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/retry"
	"berth.dev/berth/reconciler/internal/runs"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;patch;delete
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;patch

// recheck is how often a pod that still waits is looked at, as neither its Job nor the pod that runs is watched.
const recheck = 3 * time.Second

// controller's keys are the names of Jobs.
type controller struct {
	cluster *cluster.Client
	events  events.EventRecorder
	retries *retry.Tracker
}

// Add adds the controller to a manager. It serves every namespace if none is given.
func Add(manager ctrl.Manager, namespaces []string, log *slog.Logger) error {
	const name, workers = "gate", 4
	options := observe.UnplacedRunOptions(namespaces)
	options.HTTPClient, options.Scheme, options.Mapper = manager.GetHTTPClient(), manager.GetScheme(), manager.GetRESTMapper()
	unplaced, err := cache.New(manager.GetConfig(), options)
	if err != nil {
		return err
	}
	c := &controller{cluster.New(manager.GetClient(), manager.GetAPIReader()), manager.GetEventRecorder("berth"), retry.NewTracker(name, log)}
	return errors.Join(manager.Add(unplaced), ctrl.NewControllerManagedBy(manager).Named(name).
		WatchesRawSource(source.Kind(unplaced, new(corev1.Pod), handler.TypedEnqueueRequestsFromMapFunc(jobOf))).
		WithOptions(queue.New(name, workers).Options(manager.GetLogger())).
		Complete(c))
}

func jobOf(_ context.Context, pod *corev1.Pod) []ctrl.Request {
	if !runs.IsGated(*pod) {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[batchv1.JobNameLabel]}}}
}

// Reconcile decides on the pods that wait at one Job's gate.
func (c *controller) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	attempt := c.retries.Begin(request.NamespacedName, "")
	var next time.Duration
	err := retry.Guard(func() (err error) {
		next, err = c.reconcile(ctx, request.NamespacedName)
		return err
	})
	return attempt.End(ctx, err, next), nil
}

// reconcile reads from the API server, because a pod that a cache lacked would be taken for gone.
func (c *controller) reconcile(ctx context.Context, key client.ObjectKey) (next time.Duration, _ error) {
	job := new(batchv1.Job)
	switch err := c.cluster.Live.Get(ctx, key, job); {
	case apierrors.IsNotFound(err), job.DeletionTimestamp != nil:
		return 0, c.deleteOrphans(ctx, key)
	case err != nil:
		return 0, err
	}
	pods, err := c.cluster.PodsOf(ctx, job)
	if err != nil {
		return 0, err
	}
	if !slices.ContainsFunc(pods, runs.IsGated) {
		return 0, nil
	}
	return recheck, c.carryOut(ctx, job, runs.AtGate(job, pods))
}

// deleteOrphans deletes the waiting pods that a deleted Job has left behind. They would hold up every later migration.
func (c *controller) deleteOrphans(ctx context.Context, job client.ObjectKey) error {
	var pods corev1.PodList
	if err := c.cluster.Live.List(ctx, &pods, client.InNamespace(job.Namespace), client.MatchingLabels{batchv1.JobNameLabel: job.Name}); err != nil {
		return err
	}
	return c.delete(ctx, slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !runs.IsGated(pod) || len(pod.OwnerReferences) > 0 }))
}

func (c *controller) carryOut(ctx context.Context, job *batchv1.Job, verdict runs.Verdict) error {
	switch {
	case verdict.End != nil:
		return apply.End(ctx, c.cluster, *verdict.End)
	case verdict.Admit != nil:
		err := c.admit(ctx, job, verdict.Admit)
		if err != nil && !refusal.IsRace(err) {
			// The task's problem is made from this event.
			c.events.Eventf(verdict.Admit, nil, corev1.EventTypeWarning, runs.EventNotAdmitted, "Admit", "Berth could not let its pod start: %.900s", err)
		}
		return err
	default:
		return c.delete(ctx, verdict.Delete)
	}
}

func (c *controller) delete(ctx context.Context, pods []corev1.Pod) (err error) {
	for _, pod := range pods {
		err = errors.Join(err, client.IgnoreNotFound(c.cluster.Delete(ctx, &pod, client.Preconditions{UID: &pod.UID})))
	}
	return err
}

// admit's first write is conditional, so that of two reconcilers which chose different pods, only one goes on.
func (c *controller) admit(ctx context.Context, job *batchv1.Job, pod *corev1.Pod) error {
	if job.Annotations[runs.AnnotationAdmitted] == "" {
		if err := c.cluster.Edit(ctx, job, func() { metadata.Annotate(job, runs.AnnotationAdmitted, string(pod.UID)) }); err != nil {
			return fmt.Errorf("note the pod on its Job: %w", err)
		}
	}
	return c.cluster.Edit(ctx, pod, func() {
		pod.Spec.SchedulingGates = slices.DeleteFunc(pod.Spec.SchedulingGates, func(gate corev1.PodSchedulingGate) bool { return gate == render.RunGate })
	})
}
