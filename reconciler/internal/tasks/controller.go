// Package tasks carries out the server's orders for tasks, and tells it how every run of a mirrored app is doing.
//
// A requested task runs at most once, whatever is cut or lost on the way. Its Job is first made with
// no pod. The server stores that Job's uid, and from then on orders only that very Job to start.
package tasks

import (
	"context"
	"log/slog"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/apply"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/mirror/copies"
	"berth.dev/berth/reconciler/internal/observe"
	"berth.dev/berth/reconciler/internal/queue"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/retry"
	"berth.dev/berth/reconciler/internal/runs"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch;create;patch

// A run's pods are not watched, and not every change of theirs shows in the Job.
const soon, later = 3 * time.Second, 20 * time.Second

// Controller follows the Jobs of mirrored apps. Its keys are the Jobs' names.
type Controller struct {
	*News
	cluster  *cluster.Client
	copies   *copies.Keeper
	observer *observe.Observer
	queue    *queue.Queue
	retries  *retry.Tracker
	// orders holds each *order until it is carried out, or its stream ends.
	orders sync.Map
}

// New adds the controller to a manager.
func New(manager ctrl.Manager, copies *copies.Keeper, log *slog.Logger) (*Controller, error) {
	const name, workers = "tasks", 4
	kube := cluster.New(manager.GetClient(), manager.GetAPIReader())
	pods, err := typedcorev1.NewForConfigAndClient(manager.GetConfig(), manager.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	c := &Controller{
		News: newNews(), cluster: kube, copies: copies, observer: observe.New(observe.Config{Cluster: kube, Pods: pods, Log: log}),
		queue: queue.New(name, workers), retries: retry.NewTracker(name, log),
	}
	return c, ctrl.NewControllerManagedBy(manager).Named(name).For(&batchv1.Job{}).WithOptions(c.queue.Options(manager.GetLogger())).Complete(c)
}

// Receive takes an order from the server.
func (c *Controller) Receive(sent *pb.TaskOrder) {
	key := types.NamespacedName{Namespace: sent.GetNamespace(), Name: names.ID(sent.GetTask())}
	c.orders.Store(key, &order{sent, time.Now().Add(time.Duration(sent.GetStartWithinSeconds()) * time.Second)})
	c.queue.AddAt(queue.Urgent, ctrl.Request{NamespacedName: key})
}

// Disconnect drops the orders of a stream that has ended. The next one brings those that still hold.
func (c *Controller) Disconnect() { c.orders.Clear() }

// Reconcile carries out a task's order, if it has one, and notes how the task is doing.
func (c *Controller) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	key := request.NamespacedName
	stored, _ := c.orders.Load(key)
	due, _ := stored.(*order)
	attempt := c.retries.Begin(key, due.String())
	var recheck time.Duration
	err := retry.Guard(func() (err error) {
		recheck, err = c.reconcile(ctx, key, due)
		return err
	})
	return attempt.End(ctx, err, recheck), nil
}

func (c *Controller) reconcile(ctx context.Context, key types.NamespacedName, due *order) (recheck time.Duration, _ error) {
	job, err := cluster.Fetch(ctx, c.cluster, key, func() *batchv1.Job { return new(batchv1.Job) })
	if err != nil {
		return 0, err
	}
	switch {
	case job == nil && due.is(pb.TaskOrder_PREPARE):
		return c.prepare(ctx, key, due)
	case job == nil && due != nil:
		c.tell(key, due.report(pb.Task_LOST), true)
		c.orders.CompareAndDelete(key, due)
		fallthrough
	case job == nil:
		c.gone(key)
		return 0, nil
	case due == nil && c.hasEnded(key, job.UID):
		return 0, nil
	}
	app, err := c.ownerOf(ctx, job)
	switch {
	case err != nil, app == nil && due == nil && snapshot.RunEnd(job) != nil:
		return 0, err
	case app == nil:
		return later, nil // An AppService that was deleted by hand is made again.
	case due != nil:
		if err := c.obey(ctx, app, job, due); err != nil {
			return 0, err
		}
	}
	run, err := c.read(ctx, job)
	if err != nil {
		return 0, err
	}
	main := render.MainContainer(app)
	if overdue := runs.Overdue(run, main, time.Now()); overdue != nil && job.Labels[render.LabelTaskKind] == render.KindRequested && !runs.IsHeld(job) {
		return soon, apply.End(ctx, c.cluster, *overdue)
	}
	result := runs.Judge(run, main)
	logTail := c.observer.LogTail(ctx, job.Namespace, berthv1.Problem{Pod: result.Pod, Container: main})
	c.tell(key, reportOn(app, run, result, logTail), due != nil)
	c.orders.CompareAndDelete(key, due)
	return nextLook(job, result), nil
}

// nextLook says when to look at a run again, though its Job has not changed. Zero means never.
func nextLook(job *batchv1.Job, result runs.Result) time.Duration {
	switch {
	case result.State.HasEnded(), runs.IsHeld(job):
		return 0
	case runs.IsEnding(job), result.State == berthv1.RunPending && time.Since(job.CreationTimestamp.Time) < time.Minute:
		return soon
	default:
		return later
	}
}

// read spares the API server a look at the pods of every old run, each time that a reconciler starts.
func (c *Controller) read(ctx context.Context, job *batchv1.Job) (snapshot.Run, error) {
	const eventsLast = time.Hour
	if end := snapshot.RunEnd(job); runs.IsHeld(job) || end != nil && end.Type == batchv1.JobComplete && time.Since(end.LastTransitionTime.Time) > eventsLast {
		return snapshot.Run{Job: job}, nil
	}
	return c.observer.Run(ctx, job)
}

// mirrored returns the AppService that mirrors an app, or nil.
func (c *Controller) mirrored(ctx context.Context, namespace, name string) (*berthv1.AppService, error) {
	app := new(berthv1.AppService)
	if err := c.cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, app); err != nil || app.Spec.Control.Intent == nil {
		return nil, client.IgnoreNotFound(err)
	}
	return app, nil
}
