package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/diagnose"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/retry"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Reconcile brings one app's objects in line with its spec, and its status in line with them.
func (c *Controller) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	key := request.NamespacedName
	app, err := cluster.Fetch(ctx, c.cluster, key, func() *berthv1.AppService { return new(berthv1.AppService) })
	if err != nil {
		return c.retries.Begin(key, "").End(ctx, err, 0), nil
	}
	if app == nil {
		c.retries.Forget(key)
		c.observer.Configs.Follow(key, nil)
		return ctrl.Result{}, nil
	}
	attempt := c.retries.Begin(key, fmt.Sprint(app.UID, app.Generation))
	if app.Observed() && app.Status.Has(reason.Stalled) {
		attempt.AssumeStalled()
	}
	ctx, endSpan := cluster.JoinTrace(ctx, app)
	var recheck time.Duration
	err = retry.Guard(func() (err error) {
		recheck, err = c.reconcile(ctx, app, attempt)
		return err
	})
	// A pass can keep failing before it has a status to write.
	if stall := attempt.Stall(err); stall != nil && (!app.Observed() || !app.Status.Has(reason.Stalled)) {
		err = cmp.Or(c.fail(ctx, app, *stall), err)
	}
	endSpan(err)
	return attempt.End(ctx, err, recheck), nil
}

func (c *Controller) reconcile(ctx context.Context, app *berthv1.AppService, attempt *retry.Attempt) (recheck time.Duration, _ error) {
	switch {
	case app.DeletionTimestamp != nil:
		return 0, c.tearDown(ctx, app)
	case app.Mirrored() && !app.Sealed():
		return 0, c.fail(ctx, app, finding.New(reason.HandEdited,
			"This AppService mirrors an app in Berth's API and was edited by hand, so its objects are left as they are.").Problem)
	case app.Mirrored() && app.Spec.Control.Deletion != nil:
		return 0, nil // The mirror deletes it next.
	case app.Unreadable != "":
		return 0, c.fail(ctx, app, refusal.Invalid(app.Unreadable))
	}
	if err := c.writer.SetFinalizer(ctx, app, controllerutil.AddFinalizer); err != nil {
		return 0, err
	}
	pass, failure := c.converge(ctx, app)
	if refusal.IsRace(failure) {
		return 0, failure
	}
	if stall := attempt.Stall(failure); stall != nil {
		pass.Plan.Findings = slices.Insert(pass.Plan.Findings, 0, finding.Finding{Problem: *stall, Fatal: true})
	} else if failure != nil {
		problem, fatal := refusal.Explain(failure)
		pass.Outcome.Findings = append(pass.Outcome.Findings, finding.Finding{Problem: problem, Fatal: fatal})
	}
	pass.Seen.Events = c.observer.Events(ctx, pass.Suspects())
	status, recheck := pass.Status()
	c.observer.ScrubProblems(ctx, app, &status)
	wait, err := c.writer.SaveStatus(ctx, app, status)
	// A status that was not written calls for a retry even if the failure does not.
	return cmp.Or(wait, recheck), cmp.Or(err, failure)
}

// converge renders, observes, plans and applies. If it fails, the pass says how far it got.
func (c *Controller) converge(ctx context.Context, app *berthv1.AppService) (pass diagnose.Pass, _ error) {
	written := c.writer.Written(app)
	pass = diagnose.Pass{App: app, Seen: &snapshot.Snapshot{Time: time.Now(), Written: written}, Outcome: plan.Outcome{Written: written}}
	failure := retry.Guard(func() error {
		desired, err := render.Objects(app)
		if err != nil {
			pass.Plan.Findings = []finding.Finding{finding.New(reason.InvalidSpec, "%v", err)}
			return nil
		}
		if pass.Seen.HasGateways, err = c.gatewaysFor(ctx, desired); err != nil {
			return err
		}
		if err := c.observer.Fill(ctx, app, desired, pass.Seen); err != nil {
			return err
		}
		pass.Plan = plan.Make(app, desired, pass.Seen)
		pass.Outcome, err = c.writer.Apply(ctx, app, pass.Plan)
		return err
	})
	return pass, failure
}

// fail is for a pass that cannot go on to look at the app's objects.
func (c *Controller) fail(ctx context.Context, app *berthv1.AppService, problem berthv1.Problem) error {
	status := *app.Status.DeepCopy()
	status.ObservedGeneration, status.Children = app.Generation, c.writer.Written(app)
	status.Declare(berthv1.Failed, []berthv1.Problem{problem})
	_, err := c.writer.SaveStatus(ctx, app, status)
	return err
}

func (c *Controller) tearDown(ctx context.Context, app *berthv1.AppService) error {
	if !controllerutil.ContainsFinalizer(app, berthv1.Finalizer) {
		return nil
	}
	if err := c.CleanUp(ctx, app); err != nil {
		return err
	}
	return client.IgnoreNotFound(c.writer.SetFinalizer(ctx, app, controllerutil.RemoveFinalizer))
}
