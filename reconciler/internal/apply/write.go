package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/adopt"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/drift"
	"berth.dev/berth/reconciler/internal/metadata"
)

// write makes one object what the spec asks for, with no request if it already is.
//
// It replaces the object's content as a whole. Server-side apply would keep a
// variable that was added by hand, and cannot repair an edited Service port or
// switch a Deployment to Recreate.
func (w *Writer) write(ctx context.Context, app *berthv1.AppService, c *child.Child) (err error) {
	switch {
	case c.Live == nil:
		err = w.create(ctx, app, c)
	case !c.Exists():
		return nil
	case child.KindOf(c.Live).NeedsRecreating(c.Live, c.Desired):
		// Its removal brings the next pass, which creates it.
		err = w.remove(ctx, c.Live)
		c.Live.SetDeletionTimestamp(new(metav1.Now()))
		return err
	default:
		var next child.Object
		if next, err = w.withContent(ctx, c); err == nil {
			err = w.updateChild(ctx, app, c, next, c.Last.Rendered == c.Rendered && c.Last.Settings == c.Settings)
		}
	}
	if err == nil {
		c.Last = berthv1.Child{
			Kind: c.Kind, Name: c.Name, Settings: c.Settings, Rendered: c.Rendered, Stored: c.Stored,
			Overruled: child.HashOfGap(c.Live, c.Adjusted()), Adopted: c.Desired.GetAnnotations()[adopt.Annotation], Pods: c.Last.Pods,
		}
	}
	return err
}

func (w *Writer) create(ctx context.Context, app *berthv1.AppService, c *child.Child) error {
	object := child.Clone(c.Desired)
	metadata.Merge(object, c.Desired)
	child.KindOf(object).Replace(object, c.Desired)
	if err := w.cluster.Write(ctx, "create", object, func(ctx context.Context) error { return w.cluster.Create(ctx, object) }); err != nil {
		return err
	}
	if c.Last.Rendered == c.Rendered {
		w.repairs.add(app, drift.Repair(c.Kind, c.Name, nil))
	}
	c.SetLive(object)
	return nil
}

// withContent returns the adjusted object with the desired content, or with its
// own if the API server would only turn the desired content back into that.
func (w *Writer) withContent(ctx context.Context, c *child.Child) (child.Object, error) {
	next, kind := c.Adjusted(), child.KindOf(c.Live)
	if c.HasContent() {
		return next, nil
	}
	replaced := child.Clone(next)
	kind.Replace(replaced, c.Desired)
	if c.Last.Rendered != c.Rendered && c.Last.Rendered != "" {
		return replaced, nil
	}
	// Only the API server can tell drift from its defaults and admission's changes.
	trial := child.Clone(replaced)
	if err := w.cluster.Update(ctx, trial, client.DryRunAll); err != nil {
		return nil, err
	}
	if kind.Hash(trial) == c.Stored {
		next.SetAnnotations(replaced.GetAnnotations()) // An adopted object lacks the notes that Replace keeps there.
		return next, nil
	}
	return replaced, nil
}

// updateChild writes next if it differs from the live object. What admission
// overrules is asked for only once in a generation. A write that no change of the
// spec called for is a repair.
func (w *Writer) updateChild(ctx context.Context, app *berthv1.AppService, c *child.Child, next child.Object, isRepair bool) error {
	if equality.Semantic.DeepEqual(c.Live, next) || app.Observed() && child.HashOfGap(c.Live, next) == c.Last.Overruled {
		return nil
	}
	if err := w.update(ctx, next); err != nil {
		return err
	}
	if isRepair {
		w.noteChanges(app, c, next)
	}
	c.SetLive(next)
	return nil
}

func (w *Writer) update(ctx context.Context, object child.Object) error {
	return w.cluster.Write(ctx, "update", object, func(ctx context.Context) error { return w.cluster.Update(ctx, object) })
}

// remove deletes exactly the object that was read, and not one that has taken its name.
func (w *Writer) remove(ctx context.Context, object child.Object) error {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	return w.cluster.Write(ctx, "delete", object, func(ctx context.Context) error {
		// By default, a Job would leave its pod running.
		withPods := client.PropagationPolicy(metav1.DeletePropagationBackground)
		return client.IgnoreNotFound(w.cluster.Delete(ctx, object, withPods, client.Preconditions{UID: new(object.GetUID())}))
	})
}
