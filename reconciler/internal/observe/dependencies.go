package observe

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// dependency reads something that an app waits for. Another operator's resource
// comes from the API server, so that nothing of its kind is watched or cached.
func (o *Observer) dependency(ctx context.Context, namespace string, on berthv1.Dependency) snapshot.Dependency {
	if on.Resource == nil {
		app := new(berthv1.AppService)
		if err := o.Cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: on.AppService}, app, client.UnsafeDisableDeepCopy); err != nil {
			return snapshot.Dependency{Err: client.IgnoreNotFound(err)}
		}
		return snapshot.Dependency{App: app}
	}
	kind := schema.FromAPIVersionAndKind(on.Resource.APIVersion, on.Resource.Kind)
	if !slices.Contains(o.DependencyKinds, kind.GroupKind()) {
		return snapshot.Dependency{NotAllowed: true}
	}
	object := new(unstructured.Unstructured)
	object.SetGroupVersionKind(kind)
	switch err := o.Cluster.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: on.Resource.Name}, object); {
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return snapshot.Dependency{}
	case err != nil:
		return snapshot.Dependency{Err: fmt.Errorf("read %s %s: %w", kind.Kind, on.Resource.Name, err)}
	default:
		return snapshot.Dependency{Resource: object}
	}
}
