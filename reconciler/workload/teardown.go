package workload

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func (p *pass) tearDown(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.app, berthv1.Finalizer) {
		return nil
	}
	if err := p.CleanUp(ctx, p.app); err != nil {
		return err
	}
	return client.IgnoreNotFound(p.setFinalizer(ctx, controllerutil.RemoveFinalizer))
}

// CleanUp disposes of the objects of an app whose AppService is deleted. That
// AppService need not exist in the cluster any more.
func (c *Controller) CleanUp(ctx context.Context, app *berthv1.AppService) error {
	// Not from the cache, which may lack an object that was made a moment ago.
	objects, err := listAll(ctx, c.cluster.live, c.kinds(), client.InNamespace(app.Namespace), client.MatchingLabels{berthv1.LabelApp: app.Name})
	if err != nil {
		return err
	}
	for _, object := range objects {
		if !owns(app, object) {
			continue
		}
		if err := client.IgnoreNotFound(c.dispose(ctx, app, object)); err != nil {
			return fmt.Errorf("clean up %s %s: %w", kindOf(object).name(), object.GetName(), err)
		}
	}
	return nil
}

func (c *Controller) dispose(ctx context.Context, app *berthv1.AppService, object client.Object) error {
	deletion := ptr.Deref(app.Spec.Control.Deletion, berthv1.Deletion{})
	switch {
	case app.Mirrored() && (app.Spec.Control.Deletion == nil || !app.Sealed()):
		// Only the AppService is deleted. The object is saved from the garbage
		// collector, and the next AppService takes it back by its annotation.
		setOwners(object, nil)
		return c.cluster.update(ctx, object)
	case deletion.Orphan || isOrphanedByKubernetes(app, object):
		// The pod template keeps Berth's labels, as changing it would restart the pods.
		labels := withoutBerthKeys(object.GetLabels())
		delete(labels, labelManagedBy)
		object.SetLabels(labels)
		object.SetAnnotations(withoutBerthKeys(object.GetAnnotations()))
		setOwners(object, nil)
		return c.cluster.update(ctx, object)
	case isClaim(object) && !deletion.DeleteStorage:
		return nil
	case isClaim(object) && app.UID == "" && object.GetCreationTimestamp().After(app.WriteTime()):
		return nil // A restore has brought back an old delete, and this is a later app's disk.
	default:
		return c.cluster.remove(ctx, object)
	}
}

// isOrphanedByKubernetes recognises kubectl delete --cascade=orphan. The garbage
// collector may have taken the owner references, and then its finalizer, already.
func isOrphanedByKubernetes(app *berthv1.AppService, object client.Object) bool {
	return controllerutil.ContainsFinalizer(app, metav1.FinalizerOrphanDependents) ||
		!app.Mirrored() && !isClaim(object) && metav1.GetControllerOfNoCopy(object) == nil
}
