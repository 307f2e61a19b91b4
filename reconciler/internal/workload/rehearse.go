package workload

import (
	"context"
	"time"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/observe"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Rehearse returns the plan that a pass would make if the cluster had this app. It writes nothing.
func (c *Controller) Rehearse(ctx context.Context, app *berthv1.AppService) (plan.Plan, error) {
	desired, err := render.Objects(app)
	if err != nil {
		return plan.Plan{Findings: []finding.Finding{finding.New(reason.InvalidSpec, "%v", err)}}, nil
	}
	seen := &snapshot.Snapshot{Time: time.Now(), Written: c.writer.Written(app)}
	if seen.HasGateways, err = c.gatewaysFor(ctx, desired); err != nil {
		return plan.Plan{}, err
	}
	// The controller's own observer would stop following the Secrets that the real app uses.
	if err := observe.New(c.observer.Config).Fill(ctx, app, desired, seen); err != nil {
		return plan.Plan{}, err
	}
	return plan.Make(app, desired, seen), nil
}
