package mirror

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// deletePatience is how long a delete may take before the mirror asks why.
const deletePatience = 5 * time.Second

// remove carries out a delete record, and says whether nothing is left.
func (c *Controller) remove(ctx context.Context, intent *pb.Intent) (gone bool, err error) {
	desired, _ := Convert(intent) // A delete needs no spec.
	// Not from the cache, which may lack an object that was made a moment ago.
	var present berthv1.AppService
	switch err := c.live.Get(ctx, client.ObjectKeyFromObject(desired), &present); {
	case !c.serves(desired.Namespace):
		// An orphan delete leaves what is there, so it needs no look, which may be forbidden.
		if desired.Spec.Control.Deletion.Orphan || apierrors.IsNotFound(err) || err == nil && present.IntentUID() != desired.IntentUID() {
			return true, nil
		}
		return false, notServed(desired)
	case apierrors.IsNotFound(err):
		// An AppService that was deleted by hand has left its objects running.
		err := c.CleanUp(ctx, desired)
		return err == nil, err
	case err != nil:
		return false, err
	case present.IntentUID() != desired.IntentUID():
		// The name is another app's, and so is any storage under it.
		return true, nil
	case present.DeletionTimestamp != nil:
		return false, c.explainDelay(ctx, &present)
	}
	// The spec stays as it is, since a cluster that refused the intent's would refuse it now.
	marked := present.DeepCopy()
	marked.Spec.Control = desired.Spec.Control
	marked.Seal(desired.Annotations[berthv1.AnnotationEtag], desired.WriteTime())
	if err := c.client.Update(ctx, marked); err != nil {
		return false, err
	}
	return false, client.IgnoreNotFound(c.client.Delete(ctx, marked, client.Preconditions{UID: &marked.UID}))
}

// explainDelay returns why an AppService is still there. The workload, which is
// what normally fails, has no status to say so in.
func (c *Controller) explainDelay(ctx context.Context, present *berthv1.AppService) error {
	if time.Since(present.DeletionTimestamp.Time) < deletePatience {
		return nil
	}
	if err := c.CleanUp(ctx, present); err != nil {
		return err
	}
	return heldByFinalizers(present)
}
