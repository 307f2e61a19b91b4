package sim

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const workersPerKind = 8

// lookAgain is no failure: the object waits for a time, or for something that will not change the object itself.
type lookAgain struct{ at time.Time }

func (l lookAgain) Error() string { return "look again at " + l.at.String() }

// watch runs an informer until ctx ends, and returns once its cache is full.
func (s *Simulator) watch(ctx context.Context, informer cache.SharedIndexInformer) error {
	s.workers.Go(func() { informer.RunWithContext(ctx) })
	cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
	return ctx.Err()
}

// follow calls react with a copy of each object, now and whenever it changes, retrying failures.
func follow[T interface{ DeepCopy() T }](
	ctx context.Context, s *Simulator, informer cache.SharedIndexInformer, react func(context.Context, T) error,
) error {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[string]())
	context.AfterFunc(ctx, queue.ShutDown)

	handle := func(key string) {
		defer queue.Done(key)
		object, exists, err := informer.GetStore().GetByKey(key)
		if exists && ctx.Err() == nil {
			err = react(ctx, object.(T).DeepCopy())
		}
		if again, ok := errors.AsType[lookAgain](err); ok {
			queue.AddAfter(key, time.Until(again.at))
			err = nil
		}
		if err == nil || ctx.Err() != nil {
			queue.Forget(key)
			return
		}
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			klog.FromContext(ctx).Error(err, "Will retry", "object", key)
		}
		queue.AddRateLimited(key)
	}
	for range workersPerKind {
		s.workers.Go(func() {
			for key, closed := queue.Get(); !closed; key, closed = queue.Get() {
				handle(key)
			}
		})
	}

	enqueue := func(object any) {
		if key, err := cache.MetaNamespaceKeyFunc(object); err == nil {
			queue.Add(key)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, object any) { enqueue(object) },
	})
	return err
}

// ignoreExists is for creating what an earlier run or attempt may have created.
func ignoreExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
