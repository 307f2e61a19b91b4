package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
)

// SetFinalizer adds or removes Berth's finalizer. It patches, since an update would rewrite the spec in our spelling.
func (w *Writer) SetFinalizer(ctx context.Context, app *berthv1.AppService, change func(client.Object, string) bool) error {
	before := app.DeepCopy()
	if !change(app, berthv1.Finalizer) {
		return nil
	}
	patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	return w.cluster.Write(ctx, "patch", app, func(ctx context.Context) error { return w.cluster.Patch(ctx, app, patch) })
}

// CleanUp disposes of the objects of an app whose AppService is deleted. That
// AppService need not exist in the cluster any more.
func (w *Writer) CleanUp(ctx context.Context, app *berthv1.AppService, kinds []child.Kind) error {
	// Not from the cache, which may lack an object that was made a moment ago.
	objects, err := cluster.ListAll(ctx, w.cluster.Live, kinds, client.InNamespace(app.Namespace), client.MatchingLabels{berthv1.LabelApp: app.Name})
	if err != nil {
		return err
	}
	// A route that is left behind must let go of the canary before that goes.
	slices.SortStableFunc(objects, func(a, b child.Object) int {
		return cmp.Compare(a.GetAnnotations()[render.AnnotationCanary], b.GetAnnotations()[render.AnnotationCanary])
	})
	for _, object := range objects {
		if !child.Owns(app, object) {
			continue
		}
		if err := client.IgnoreNotFound(w.dispose(ctx, app, object, objects)); err != nil {
			return fmt.Errorf("clean up %s: %w", child.KeyOf(object), err)
		}
	}
	return nil
}

func (w *Writer) dispose(ctx context.Context, app *berthv1.AppService, object client.Object, all []child.Object) error {
	deletion := ptr.Deref(app.Spec.Control.Deletion, berthv1.Deletion{})
	switch {
	case app.Mirrored() && (app.Spec.Control.Deletion == nil || !app.Sealed()):
		// Only the AppService is deleted. The object is saved from the garbage
		// collector, and the next AppService takes it back by its annotation.
		child.SetOwners(object, nil)
		return w.update(ctx, object)
	case object.GetAnnotations()[render.AnnotationCanary] != "":
		return w.remove(ctx, object) // Even an orphaned app leaves no canary behind, as no one would judge it.
	case deletion.Orphan || isOrphanedByKubernetes(app, object):
		if err := w.endSteering(ctx, object, all); err != nil {
			return err
		}
		// The pod template keeps Berth's labels, as changing it would restart the pods.
		labels := metadata.WithoutBerthKeys(object.GetLabels())
		delete(labels, render.LabelManagedBy)
		object.SetLabels(labels)
		object.SetAnnotations(metadata.WithoutBerthKeys(object.GetAnnotations()))
		child.SetOwners(object, nil)
		return w.update(ctx, object)
	case child.IsClaim(object) && !deletion.DeleteStorage:
		return nil
	case child.IsClaim(object) && app.UID == "" && object.GetCreationTimestamp().After(app.WriteTime()):
		return nil // A restore has brought back an old delete, and this is a later app's disk.
	default:
		return w.remove(ctx, object)
	}
}

// isOrphanedByKubernetes recognises kubectl delete --cascade=orphan. The garbage
// collector may have taken the owner references, and then its finalizer, already.
func isOrphanedByKubernetes(app *berthv1.AppService, object client.Object) bool {
	return controllerutil.ContainsFinalizer(app, metav1.FinalizerOrphanDependents) ||
		!app.Mirrored() && !child.IsClaim(object) && metav1.GetControllerOfNoCopy(object) == nil
}
