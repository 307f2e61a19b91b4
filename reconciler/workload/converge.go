package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

// converge writes the objects that the spec asks for and removes the rest,
// unless something holds it back.
func (p *pass) converge(ctx context.Context) error {
	desired, err := Render(p.app)
	if invalid, ok := errors.AsType[SpecError](err); ok {
		p.fail(refusal.Invalid(invalid.Error()))
		return nil
	}
	if desired, err = p.yieldBudget(ctx, desired); err != nil {
		return err
	}
	if desired, err = p.yieldAutoscaler(ctx, desired); err != nil {
		return err
	}
	// Half an app would be worse than none: a Service could select a stranger's pods.
	if whole, err := p.load(ctx, desired); !whole {
		return err
	}
	lacksConfig, err := p.adapt(ctx, desired)
	if err != nil {
		return err
	}
	if pause := p.pause(); pause != nil {
		p.note(*pause)
		p.converged = p.needsNoWrite()
		return nil
	}
	if held, err := p.holdsRollout(ctx, lacksConfig); held {
		return errors.Join(err, p.maintain(ctx))
	}
	return p.write(ctx)
}

// adapt fits the rendered objects to what is in the cluster.
func (p *pass) adapt(ctx context.Context, desired []client.Object) (lacksConfig bool, err error) {
	if err := p.loadUnlabelled(ctx); err != nil {
		return false, err
	}
	deployment, live := first[*appsv1.Deployment](desired), liveChild[*appsv1.Deployment](p)
	if service := first[*corev1.Service](desired); service != nil {
		bridgePortNames(p.app, service, &deployment.Spec.Template.Spec, p.running.pods)
	}
	p.yieldScale(deployment, live)
	if lacksConfig, err = p.checkConfig(ctx, configReferences(desired), deployment, live); err != nil {
		return false, err
	}
	return lacksConfig, p.honourLegacies(ctx, lacksConfig)
}

func (p *pass) write(ctx context.Context) error {
	// An autoscaler that is leaving goes first, or it could undo the new count.
	if err := p.prune(ctx, []kind{autoscalers}); err != nil {
		return err
	}
	if err := p.syncAll(ctx, func(*child) bool { return true }); err != nil {
		return err
	}
	p.converged = !p.awaitsDeletion() && p.hasItsScale()
	p.status.Children = slices.DeleteFunc(p.status.Children, func(record berthv1.Child) bool { return !p.wants(record.Kind, record.Name) })
	return p.prune(ctx, p.kinds())
}

func (p *pass) syncAll(ctx context.Context, include func(*child) bool) error {
	for _, child := range p.children {
		if !include(child) {
			continue
		}
		switch err := p.syncUnlessInvalid(ctx, child); {
		case err == nil:
		case isClaim(child.live) && !refusal.IsRace(err):
			// A size cannot be taken back, so this must not block every later rollout.
			p.note(berthv1.Problem{
				Reason: berthv1.ReasonStorageNotResized, Message: refusal.Shorten(err.Error()),
				Hint: "The disk keeps its size. Ask the cluster's operators to let its storage class expand, or to raise the quota.",
			})
		default:
			return fmt.Errorf("write %s: %w", child, err)
		}
	}
	return nil
}

// prune deletes the app's objects that have left the spec. Storage stays, and so
// do files for as long as something runs with them.
func (p *pass) prune(ctx context.Context, kinds []kind) error {
	objects, err := listAll(ctx, p.cluster, kinds, p.ofApp()...)
	if err != nil {
		return err
	}
	for _, object := range objects {
		kind := kindOf(object).name()
		if !owns(p.app, object) || p.wants(kind, object.GetName()) || isClaim(object) ||
			kind == kindConfigMap && p.running.usesFiles(object.GetName()) {
			continue
		}
		if err := p.cluster.remove(ctx, object); err != nil {
			return fmt.Errorf("delete %s %s: %w", kind, object.GetName(), err)
		}
	}
	return nil
}
