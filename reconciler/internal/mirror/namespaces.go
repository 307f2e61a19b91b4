package mirror

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;delete

// labelPreview marks a namespace that was made for a preview, with the preview's id. No other is ever deleted.
const labelPreview = "berth.dev/preview"

// createNamespace makes an app's namespace. A preview's gets the Pod Security
// level of its source's, or forking would be a way to run what that forbids.
func (c *Controller) createNamespace(ctx context.Context, app *berthv1.AppService, previewOf string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: app.Namespace}}
	if previewOf != "" {
		var source corev1.Namespace
		if err := c.live.Get(ctx, client.ObjectKey{Name: previewOf}, &source); client.IgnoreNotFound(err) != nil {
			return err
		}
		namespace.Labels = map[string]string{labelPreview: app.Labels[berthv1.LabelEnvironment]}
		for key, value := range source.Labels {
			if strings.HasPrefix(key, "pod-security.kubernetes.io/") {
				namespace.Labels[key] = value
			}
		}
	}
	return client.IgnoreAlreadyExists(c.client.Create(ctx, namespace))
}

// RemoveNamespace deletes the namespace of a preview whose apps are gone, if it was made for that preview.
func (c *Controller) RemoveNamespace(ctx context.Context, request *pb.RemoveNamespaceRequest) (*pb.RemoveNamespaceResponse, error) {
	done := new(pb.RemoveNamespaceResponse)
	if len(c.Namespaces) > 0 {
		return done, nil // A reconciler that is given its namespaces makes none.
	}
	var namespace corev1.Namespace
	if err := c.live.Get(ctx, client.ObjectKey{Name: request.GetNamespace()}, &namespace); err != nil {
		return done, client.IgnoreNotFound(err)
	}
	if preview := namespace.Labels[labelPreview]; preview == "" || preview != request.GetEnvironment() || namespace.DeletionTimestamp != nil {
		return done, nil
	}
	return done, client.IgnoreNotFound(c.client.Delete(ctx, &namespace, client.Preconditions{UID: &namespace.UID}))
}
