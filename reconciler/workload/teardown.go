package workload

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// CleanUp deletes the objects of an app that is deleted, or releases them if
// only its AppService is. The AppService need not exist in the cluster.
func (c *Controller) CleanUp(ctx context.Context, app *berthv1.AppService) error {
	// Not from the cache, which may lack an object that was made a moment ago.
	objects, err := listAll(ctx, c.cluster.live, client.InNamespace(app.Namespace), client.MatchingLabels{berthv1.LabelApp: app.Name})
	if err != nil {
		return err
	}
	dispose := c.cluster.remove
	if keepsRunning(app) {
		dispose = c.release
	}
	for _, object := range objects {
		if !owns(app, object) {
			continue
		}
		if err := dispose(ctx, object); err != nil {
			return fmt.Errorf("clean up %s %s: %w", kindOf(object).name(), object.GetName(), err)
		}
	}
	return nil
}

func keepsRunning(app *berthv1.AppService) bool {
	if app.Mirrored() {
		return app.Spec.Control.Deletion == nil || !app.Sealed()
	}
	return controllerutil.ContainsFinalizer(app, metav1.FinalizerOrphanDependents)
}

// release saves an object from the garbage collector. It keeps its owner
// annotation, by which the app's next AppService takes it back.
func (c *Controller) release(ctx context.Context, object client.Object) error {
	setOwners(object, nil)
	return client.IgnoreNotFound(c.cluster.update(ctx, object))
}
