// Package cluster is the operator's client of the API server.
package cluster

import (
	"context"

	"go.opentelemetry.io/otel/trace"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/reconciler/internal/child"
)

// Client reads from the cache, except where the cache is known to be behind.
// Acting on an older version than before would undo what was done since.
type Client struct {
	client.Client
	// Live reads from the API server.
	Live     client.Reader
	versions *versions
}

// New returns a client with a cache and a reader that has none.
func New(cached client.Client, live client.Reader) *Client {
	return &Client{Client: client.WithFieldOwner(cached, "berth"), Live: live, versions: newVersions()}
}

// Fetch returns the object of blank's kind at key, or nil. A miss is confirmed
// with the API server, as the cache lags and holds no one else's objects.
func Fetch[T client.Object](ctx context.Context, c *Client, key client.ObjectKey, blank func() T) (none T, _ error) {
	object := blank()
	err := c.Get(ctx, key, object)
	if apierrors.IsNotFound(err) || err == nil && c.versions.isOutdated(object) {
		object = blank()
		if err = c.Live.Get(ctx, key, object); err == nil {
			c.versions.note(object, versionOf(object))
		}
	}
	if err != nil {
		return none, client.IgnoreNotFound(err)
	}
	return object, nil
}

// Write traces a write to an object, and remembers what the answer says of its version.
func (c *Client) Write(ctx context.Context, verb string, object client.Object, do func(context.Context) error) error {
	end := func(error) {}
	if trace.SpanFromContext(ctx).IsRecording() {
		ctx, end = startSpan(ctx, verb, object)
	}
	err := do(ctx)
	end(err)
	if err == nil {
		c.versions.note(object, versionOf(object))
	} else if apierrors.IsConflict(err) {
		c.versions.note(object, versionOf(object)+1)
	}
	return err
}

// Edit writes what edit does to an object, unless the object has changed since it was read.
func (c *Client) Edit(ctx context.Context, object client.Object, edit func()) error {
	before, _ := object.DeepCopyObject().(client.Object)
	edit()
	return c.Write(ctx, "patch", object, func(ctx context.Context) error {
		return c.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}

// PodsOf reads a Job's pods from the API server, as no cache holds them.
func (c *Client) PodsOf(ctx context.Context, job *batchv1.Job) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := c.Live.List(ctx, &pods, client.InNamespace(job.Namespace), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)})
	return pods.Items, err
}

// ListAll returns the objects of several kinds.
func ListAll(ctx context.Context, reader client.Reader, kinds []child.Kind, options ...client.ListOption) (objects []child.Object, err error) {
	for _, kind := range kinds {
		list := kind.NewList()
		if err := reader.List(ctx, list, options...); err != nil {
			return nil, err
		}
		if err := meta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(child.Object); ok {
				objects = append(objects, object)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
