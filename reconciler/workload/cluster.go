package workload

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cluster reads from the cache, except where the cache is known to be wrong.
// Acting on a version that we have replaced ourselves would look like drift.
type cluster struct {
	client.Client
	live     client.Reader
	replaced *cache.Expiring
}

type version struct {
	uid             types.UID
	resourceVersion string
}

func versionOf(object client.Object) version {
	return version{object.GetUID(), object.GetResourceVersion()}
}

func newCluster(cached client.Client, live client.Reader) *cluster {
	return &cluster{Client: client.WithFieldOwner(cached, "berth"), live: live, replaced: cache.NewExpiring()}
}

// fetch returns the object of blank's kind at key, or nil. A miss is confirmed
// with the API server, as the cache lags and holds no one else's objects.
func fetch[T client.Object](ctx context.Context, c *cluster, key client.ObjectKey, blank func() T) (none T, _ error) {
	object := blank()
	err := c.Get(ctx, key, object)
	if _, replaced := c.replaced.Get(versionOf(object)); replaced || apierrors.IsNotFound(err) {
		object = blank()
		err = c.live.Get(ctx, key, object)
	}
	if err != nil {
		return none, client.IgnoreNotFound(err)
	}
	return object, nil
}

// write runs a write to an object, and remembers the version that it replaced.
func (c *cluster) write(ctx context.Context, verb string, object client.Object, do func(context.Context) error) error {
	before := versionOf(object)
	err := traceWrite(ctx, verb, object, do)
	if err == nil && versionOf(object) != before || apierrors.IsConflict(err) {
		c.replaced.Set(before, nil, time.Minute)
	}
	return err
}

func (c *cluster) create(ctx context.Context, object client.Object) error {
	return traceWrite(ctx, "create", object, func(ctx context.Context) error { return c.Create(ctx, object) })
}

func (c *cluster) update(ctx context.Context, object client.Object) error {
	return c.write(ctx, "update", object, func(ctx context.Context) error { return c.Update(ctx, object) })
}

func (c *cluster) updateStatus(ctx context.Context, object client.Object) error {
	return c.write(ctx, "update the status of", object, func(ctx context.Context) error { return c.Status().Update(ctx, object) })
}

// remove deletes exactly the object that was read, and not one that has taken its name.
func (c *cluster) remove(ctx context.Context, object client.Object) error {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	return traceWrite(ctx, "delete", object, func(ctx context.Context) error {
		return client.IgnoreNotFound(c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}))
	})
}

// listAll returns the objects of several kinds.
func listAll(ctx context.Context, reader client.Reader, kinds []kind, options ...client.ListOption) (objects []client.Object, err error) {
	for _, kind := range kinds {
		list := kind.blankList()
		if err := reader.List(ctx, list, options...); err != nil {
			return nil, err
		}
		if err := meta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(client.Object); ok {
				objects = append(objects, object)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
