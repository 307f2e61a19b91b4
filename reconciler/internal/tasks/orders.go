package tasks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/apply"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/runs"
)

// order is what the server has asked for. Its methods take nil for none.
type order struct {
	*pb.TaskOrder
	// startBy is by this machine's clock, which need not agree with the server's.
	startBy time.Time
}

func (o *order) is(action pb.TaskOrder_Action) bool { return o != nil && o.GetAction() == action }

func (o *order) String() string {
	if o == nil {
		return ""
	}
	return o.GetAction().String()
}

// report answers for a task that has no Job.
func (o *order) report(state pb.Task_State, problems ...*pb.Problem) *pb.TaskReport {
	return &pb.TaskReport{AppUid: o.GetAppUid(), RunUid: o.GetRunUid(), Task: &pb.Task{Name: o.GetTask(), State: state, Problems: problems}}
}

var errNoApp = errors.New("the app is not in the cluster yet")

// prepare makes a task's Job, whose event then brings the pass that reports it. If that fails, the server is told why.
func (c *Controller) prepare(ctx context.Context, key types.NamespacedName, due *order) (recheck time.Duration, _ error) {
	if time.Now().After(due.startBy) {
		c.orders.CompareAndDelete(key, due) // The server has given up by now.
		return 0, nil
	}
	err := c.createHeld(ctx, due)
	if err == nil || refusal.IsRace(err) {
		return soon, nil
	}
	problem, fatal := refusal.Explain(err)
	state := pb.Task_PENDING
	if fatal || errors.Is(err, mirror.ErrUnknownFields) {
		state = pb.Task_FAILED
		c.orders.CompareAndDelete(key, due)
	}
	c.tell(key, due.report(state, problemOf(reason.TaskNotStarted, problem.Message)), false)
	return soon, nil
}

func (c *Controller) createHeld(ctx context.Context, due *order) error {
	name, _ := names.ParseApp(due.GetAppService().GetName())
	app, err := c.mirrored(ctx, due.GetNamespace(), name.ID)
	if err != nil {
		return err
	}
	if app == nil || app.IntentUID() != due.GetAppUid() {
		return errNoApp
	}
	job, _, err := renderOrder(app, due)
	if err != nil {
		return err
	}
	if err := c.copies.Provide(ctx, job); err != nil {
		return err
	}
	// With this deadline, Kubernetes itself ends a Job that is never started, and then cleans it up.
	job.Spec.Parallelism, job.Spec.ActiveDeadlineSeconds = new(int32(0)), new(int64(time.Until(due.startBy).Seconds())+1)
	job.Annotations[runs.AnnotationHeld] = "true"
	return c.cluster.Create(ctx, job)
}

// renderOrder returns a task's objects. They have its revision's spec, and otherwise belong to the app as it is now.
func renderOrder(present *berthv1.AppService, due *order) (*batchv1.Job, []child.Object, error) {
	app, err := mirror.Convert(&pb.Intent{AppService: due.GetAppService(), Namespace: due.GetNamespace()})
	if err != nil {
		return nil, nil, err
	}
	if len(app.Spec.Jobs) != 1 || app.Spec.Jobs[0].ActiveDeadlineSeconds == nil {
		return nil, nil, errors.New("the order does not say what to run, and for how long")
	}
	app.ObjectMeta, app.Spec.ContainerName = *present.ObjectMeta.DeepCopy(), present.Spec.ContainerName
	// The scale decides whether there is a pod that holds the disks, for the task to run beside.
	app.Spec.Replicas, app.Spec.Autoscaling = present.Spec.Replicas, present.Spec.Autoscaling
	if status := present.Status; status.Has(reason.Unschedulable) || status.Has(reason.PreDeployFailed) && status.Replicas.Current == 0 {
		app.Spec.Replicas, app.Spec.Autoscaling = new(int32(0)), nil // None will come until that is repaired.
	}
	if app.Spec.Control.Secrets != nil {
		maps.Copy(app.Spec.Control.Secrets, present.Spec.Control.Secrets)
	}
	job, files := render.Task(app, names.ID(due.GetTask()), app.Spec.Jobs[0], time.Now(), due.startBy)
	return job, files, nil
}

// obey starts or stops a Job, if it is the very one that the order is about.
func (c *Controller) obey(ctx context.Context, app *berthv1.AppService, job *batchv1.Job, due *order) error {
	switch {
	case string(job.UID) != due.GetRunUid(), runs.IsEnding(job):
		return nil
	case due.is(pb.TaskOrder_CANCEL):
		return apply.End(ctx, c.cluster, runs.Ending{Run: job, Message: runs.Cancelled})
	case due.is(pb.TaskOrder_START) && runs.IsHeld(job):
		return c.release(ctx, app, job, due)
	default:
		return nil
	}
}

func (c *Controller) release(ctx context.Context, app *berthv1.AppService, job *batchv1.Job, due *order) error {
	// The files of an earlier revision may be gone. The operator keeps them while the Job runs, and removes them again.
	_, files, err := renderOrder(app, due)
	if err != nil {
		return err
	}
	for _, object := range files {
		if err := client.IgnoreAlreadyExists(c.cluster.Create(ctx, object)); err != nil {
			return fmt.Errorf("create %s: %w", child.KeyOf(object), err)
		}
	}
	return c.cluster.Edit(ctx, job, func() {
		delete(job.Annotations, runs.AnnotationHeld)
		job.Spec.Parallelism, job.Spec.ActiveDeadlineSeconds = new(int32(1)), render.LastDeadline(&job.Spec.Template.Spec, render.StartWindow)
	})
}
