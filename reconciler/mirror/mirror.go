package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

func (c *Controller) mirror(ctx context.Context, intent *pb.Intent) error {
	desired, err := Convert(intent)
	switch {
	case errors.Is(err, ErrUnknownFields):
		return outdated()
	case err != nil:
		return err
	case !c.serves(desired.Namespace):
		return notServed(desired)
	}
	var present berthv1.AppService
	switch err := c.client.Get(ctx, client.ObjectKeyFromObject(desired), &present); {
	case apierrors.IsNotFound(err):
		return c.create(ctx, desired)
	case err != nil:
		return err
	case present.DeletionTimestamp != nil:
		return nil // Its removal brings us back here.
	case !present.Mirrored():
		return nameTaken(desired)
	case present.Sealed() && present.WriteTime().After(desired.WriteTime()):
		return storeBehind(&present)
	default:
		return c.update(ctx, &present, desired)
	}
}

func (c *Controller) serves(namespace string) bool {
	return len(c.Namespaces) == 0 || slices.Contains(c.Namespaces, namespace)
}

func (c *Controller) create(ctx context.Context, desired *berthv1.AppService) error {
	object := desired.DeepCopy()
	metadata.Merge(object, desired)
	err := c.client.Create(ctx, object)
	if apierrors.IsNotFound(err) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: desired.Namespace}}
		if err := client.IgnoreAlreadyExists(c.client.Create(ctx, namespace)); err != nil {
			return fmt.Errorf("create namespace %s: %w", desired.Namespace, err)
		}
		err = c.client.Create(ctx, object)
	}
	return checkStored(object, err)
}

// checkStored fails a write that the cluster took but changed. The workload would
// see a hand edit, and the app would stay PENDING with no reason given.
func checkStored(object *berthv1.AppService, err error) error {
	if err == nil && !object.Sealed() {
		return altered()
	}
	return err
}

func (c *Controller) update(ctx context.Context, present, desired *berthv1.AppService) error {
	next := present.DeepCopy()
	metadata.Merge(next, desired)
	// By its hash, as the seal is: 1Gi and 1073741824 are otherwise equal.
	if equality.Semantic.DeepEqual(next.ObjectMeta, present.ObjectMeta) && present.Spec.Hash() == desired.Spec.Hash() {
		return nil
	}
	next.Spec = desired.Spec
	return checkStored(next, c.client.Update(ctx, next))
}

// remove carries out a delete record, and says whether nothing is left.
func (c *Controller) remove(ctx context.Context, intent *pb.Intent) (gone bool, err error) {
	desired, _ := Convert(intent) // A delete needs no spec.
	if !c.serves(desired.Namespace) {
		return true, nil
	}
	// Not from the cache, which may lack an object that was made a moment ago.
	var present berthv1.AppService
	switch err := c.live.Get(ctx, client.ObjectKeyFromObject(desired), &present); {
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
		return false, nil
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
