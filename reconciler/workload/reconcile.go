package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/retry"
)

// recheckInterval is how often an app is looked at unless all is well. Some
// problems begin or end with no event that we watch, and some turn fatal with age.
const recheckInterval = 5 * time.Second

// countsInterval is the least time from one status write to the next that has only
// pod counts to tell, so that a quick rollout costs two rather than one for each pod.
const countsInterval = 5 * time.Second

// pass is one reconciliation of one app, and what it has learnt so far.
type pass struct {
	*Controller
	app     *berthv1.AppService
	attempt *retry.Attempt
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
	// reported says that the pass got as far as its status.
	reported bool
	// countsDue, unless zero, is when to write the pod counts that the pass held back.
	countsDue time.Duration
}

// Reconcile brings one app's objects in line with its spec, and its status in
// line with them.
func (c *Controller) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	app, err := fetch(ctx, c.cluster, request.NamespacedName, func() *berthv1.AppService { return new(berthv1.AppService) })
	if err != nil {
		return c.retries.Begin(request.NamespacedName, "").End(ctx, err, 0), nil
	}
	if app == nil {
		c.retries.Forget(request.NamespacedName)
		c.configs.follow(request.NamespacedName, nil)
		return ctrl.Result{}, nil
	}
	p := c.newPass(app)
	ctx, endSpan := p.joinTrace(ctx)
	if err = retry.Guard(func() error { return p.run(ctx) }); err != nil {
		err = p.reportStall(ctx, err)
		c.unsaved.Set(app.UID, p.status.Children, 10*time.Minute)
	}
	endSpan(err)
	return p.attempt.End(ctx, err, p.recheck()), nil
}

func (c *Controller) newPass(app *berthv1.AppService) *pass {
	p := &pass{Controller: c, app: app, status: *app.Status.DeepCopy()}
	unsaved, _ := c.unsaved.Get(app.UID)
	if children, ok := unsaved.([]berthv1.Child); ok {
		p.status.Children = children
		c.unsaved.Delete(app.UID)
	}
	p.attempt = c.retries.Begin(client.ObjectKeyFromObject(app), fmt.Sprint(app.UID, app.Generation))
	if p.isObserved() && app.Status.Has(berthv1.ReasonStalled) {
		p.attempt.AssumeStalled()
	}
	return p
}

// recheck says when to look at the app again though nothing has happened, if at all.
func (p *pass) recheck() time.Duration {
	switch {
	case p.countsDue > 0:
		return p.countsDue
	case p.status.Has(berthv1.ReasonInvalidSpec):
		return 0
	case slices.ContainsFunc(p.findings, needsWatching), p.status.Rollout != nil:
		return recheckInterval
	default:
		return 0
	}
}

// needsWatching is false of what can last for months, and ends with an event.
func needsWatching(f finding) bool {
	return !slices.Contains([]string{berthv1.ReasonScaledByOthers, berthv1.ReasonPaused, berthv1.ReasonHandsOff}, f.Reason)
}

func (p *pass) run(ctx context.Context) error {
	switch {
	case p.app.DeletionTimestamp != nil:
		return p.tearDown(ctx)
	case p.app.Mirrored() && !p.app.Sealed():
		p.declareFailed(handEdited)
		return p.writeStatus(ctx)
	case p.app.Mirrored() && p.app.Spec.Control.Deletion != nil:
		return nil // The mirror deletes it next.
	case p.app.Unreadable != "":
		p.declareFailed(refusal.Invalid(p.app.Unreadable))
		return p.writeStatus(ctx)
	}
	if err := p.setFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
		return err
	}
	if err := p.loadRunning(ctx); err != nil {
		return err
	}
	failure := retry.Guard(func() error { return p.converge(ctx) })
	if refusal.IsRace(failure) {
		return failure
	}
	p.noteFailure(failure)
	p.assess(ctx)
	// A status that was not written calls for a retry even if the failure does not.
	return cmp.Or(p.writeStatus(ctx), failure)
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
	return p.cluster.write(ctx, "patch", p.app, func(ctx context.Context) error { return p.cluster.Patch(ctx, p.app, patch) })
}

func (p *pass) writeStatus(ctx context.Context) error {
	p.reported = true
	repairs := p.repairs.waiting(p.app)
	p.status.AddRepairs(repairs...)
	if before := p.app.Status; !equality.Semantic.DeepEqual(p.status, before) {
		if p.countsDue = p.countsCanWait(); p.countsDue > 0 {
			return nil
		}
		p.app.Status = *p.status.DeepCopy()
		if err := p.cluster.updateStatus(ctx, p.app); err != nil {
			return client.IgnoreNotFound(err)
		}
		p.written.Set(p.app.UID, time.Now(), countsInterval)
		p.announce(ctx, &before)
	}
	p.repairs.forget(p.app, repairs)
	return nil
}

// countsCanWait says for how long, if a rollout has news of its pod counts alone.
func (p *pass) countsCanWait() time.Duration {
	stored, rest := p.app.Status, p.status
	rest.Replicas, rest.Rollout = stored.Replicas, stored.Rollout
	remembered, _ := p.written.Get(p.app.UID)
	if last, ok := remembered.(time.Time); ok && p.status.State == berthv1.Progressing && equality.Semantic.DeepEqual(rest, stored) {
		return max(0, countsInterval-time.Since(last))
	}
	return 0
}
