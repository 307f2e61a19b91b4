package workload

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

// recheckInterval is how often an app is looked at unless all is well. Some
// problems begin or end with no event that we watch, and some turn fatal with age.
const recheckInterval = 5 * time.Second

// countsDelay is how long a new generation's pod counts may go unwritten, so that
// a quick rollout costs two status writes rather than one for each pod.
const countsDelay = 2 * time.Second

// pass is one reconciliation of one app, and what it has learnt so far.
type pass struct {
	*Controller
	app *berthv1.AppService
	// status starts as the app's and is written back if the pass changes it.
	status berthv1.AppServiceStatus
	// children are the app's objects, as last read or written.
	children []*child
	running  running
	// findings are what stands in the app's way.
	findings []finding
	// scaledByOthers says that someone else's autoscaler has the Deployment.
	scaledByOthers bool
	// converged says that every child is as the spec asks.
	converged bool
}

// Reconcile brings one app's objects in line with its spec, and its status in
// line with them.
func (c *Controller) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	app, err := fetch(ctx, c.cluster, request.NamespacedName, func() *berthv1.AppService { return new(berthv1.AppService) })
	if app == nil {
		return ctrl.Result{}, err
	}
	p := &pass{Controller: c, app: app, status: *app.Status.DeepCopy()}
	unsaved, _ := c.unsaved.Get(app.UID)
	if children, ok := unsaved.([]berthv1.Child); ok {
		p.status.Children = children
		c.unsaved.Delete(app.UID)
	}
	if err = p.run(ctx); err != nil {
		c.unsaved.Set(app.UID, p.status.Children, 5*time.Minute)
	}
	switch {
	case refusal.IsRace(err):
		return ctrl.Result{RequeueAfter: 20 * time.Millisecond}, nil
	case err != nil:
		return ctrl.Result{}, refusal.ForLog(err)
	case p.countsCanWait():
		return ctrl.Result{RequeueAfter: countsDelay}, nil
	case len(p.findings) > 0, p.status.Rollout != nil:
		return ctrl.Result{RequeueAfter: recheckInterval}, nil
	default:
		return ctrl.Result{}, nil
	}
}

func (p *pass) run(ctx context.Context) error {
	switch {
	case p.app.DeletionTimestamp != nil:
		return p.tearDown(ctx)
	case p.app.Mirrored() && !p.app.Sealed():
		p.declareHandEdited()
		return p.writeStatus(ctx)
	case p.app.Mirrored() && p.app.Spec.Control.Deletion != nil:
		return nil // The mirror deletes it next.
	}
	if err := p.setFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
		return err
	}
	if err := p.loadRunning(ctx); err != nil {
		return err
	}
	failure := p.converge(ctx)
	if refusal.IsRace(failure) {
		return failure
	}
	if failure != nil {
		problem, fatal := refusal.Explain(failure)
		p.findings = append(p.findings, finding{Problem: problem, fatal: fatal})
	}
	p.assess(ctx)
	return errors.Join(failure, p.writeStatus(ctx))
}

// isObserved reports whether an earlier pass has dealt with this spec.
func (p *pass) isObserved() bool { return p.app.Status.ObservedGeneration == p.app.Generation }

// setFinalizer patches, since an update would rewrite the spec in our spelling.
func (p *pass) setFinalizer(ctx context.Context, change func(client.Object, string) bool) error {
	before := p.app.DeepCopy()
	if !change(p.app, berthv1.Finalizer) {
		return nil
	}
	patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	return p.cluster.write(p.app, func() error { return p.cluster.Patch(ctx, p.app, patch) })
}

func (p *pass) writeStatus(ctx context.Context) error {
	repairs := p.repairs.waiting(p.app)
	p.status.AddRepairs(repairs...)
	if before := p.app.Status; !equality.Semantic.DeepEqual(p.status, before) && !p.countsCanWait() {
		p.app.Status = p.status
		if err := p.cluster.write(p.app, func() error { return p.cluster.Status().Update(ctx, p.app) }); err != nil {
			return client.IgnoreNotFound(err)
		}
		p.announce(&before)
	}
	p.repairs.forget(p.app, repairs)
	return nil
}

// countsCanWait reports whether a young rollout has news of its pod counts alone.
func (p *pass) countsCanWait() bool {
	if p.status.State != berthv1.Progressing || p.status.ObservedTime == nil || time.Since(p.status.ObservedTime.Time) > countsDelay {
		return false
	}
	stored, rest := p.app.Status, p.status
	rest.Replicas, rest.Rollout = stored.Replicas, stored.Rollout
	return !equality.Semantic.DeepEqual(p.status, stored) && equality.Semantic.DeepEqual(rest, stored)
}
