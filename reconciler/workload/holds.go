package workload

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// pause says why the app's objects are to be left alone, or returns nil.
func (p *pass) pause() *berthv1.Problem {
	switch value, set := p.app.Annotations[berthv1.AnnotationHandsOff]; {
	case set && value != "false":
		return &berthv1.Problem{
			Reason:  berthv1.ReasonHandsOff,
			Message: "Berth leaves the app's objects alone, as its AppService has the annotation " + berthv1.AnnotationHandsOff + ".",
			Hint:    "Someone with access to the cluster must remove the annotation.",
		}
	case p.app.Spec.Control.Paused:
		return &berthv1.Problem{Reason: berthv1.ReasonPaused, Message: "Berth leaves the app's objects alone, as it is paused.", Hint: "Resume it."}
	default:
		return nil
	}
}

// needsNoWrite reports whether the app's objects are as its spec asks, judging
// by the record of the last writes alone.
func (p *pass) needsNoWrite() bool {
	return len(p.status.Children) == len(p.children) && !slices.ContainsFunc(p.children, p.differs)
}

// holdsRollout reports whether new pods must wait.
func (p *pass) holdsRollout(ctx context.Context, lacksConfig bool) (held bool, err error) {
	c := childOf[*appsv1.Deployment](p)
	written := p.lastWrite(c).Rendered
	if c.live == nil && written != "" {
		return false, nil // It was deleted, and this spec is the only one to make it from.
	}
	// An AppService that was made again has no record.
	if c.live != nil && cmp.Or(written, c.live.GetAnnotations()[annotationRendered]) == c.rendered() {
		return false, nil
	}
	// A rolling update keeps the old pods until new ones start. Recreate would not.
	if lacksConfig && c.live != nil && as[*appsv1.Deployment](c.desired).Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return true, nil
	}
	return p.awaitDependencies(ctx)
}

// maintain looks after the pods that run while a rollout is held: it scales them,
// and repairs the objects that the new spec does not change.
func (p *pass) maintain(ctx context.Context) error {
	deployment := childOf[*appsv1.Deployment](p)
	if liveChild[*appsv1.Deployment](p) == nil {
		return nil
	}
	if err := p.prune(ctx, []kind{autoscalers}); err != nil {
		return err
	}
	if next := deployment.adjusted(); p.isWorthWriting(deployment, next) {
		if err := p.cluster.update(ctx, next); err != nil {
			return err
		}
		if p.lastWrite(deployment).Settings == p.settings(deployment) {
			p.noteChanges(deployment, next)
		}
		deployment.live = next
	}
	if i := p.recordIndex(deployment); i >= 0 {
		p.status.Children[i].Settings = p.settings(deployment)
	}
	return p.syncAll(ctx, func(c *child) bool {
		written, scaling := p.lastWrite(c).Rendered, c.kind.name() == autoscalers.name() || c.kind.name() == budgets.name()
		return c != deployment && (scaling || written == c.rendered() || written != "" && c.live == nil)
	})
}
