// Package render turns an app into the Kubernetes objects that it asks for. It is pure.
package render

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
)

// LabelManagedBy is "berth" on every object of an app.
const LabelManagedBy = "app.kubernetes.io/managed-by"

// Objects returns the objects that an app needs, in the order to write them, and
// without [PodOptions]. An error means that the spec is invalid.
func Objects(app *berthv1.AppService) ([]child.Object, error) {
	app = app.DeepCopy()
	deployment, err := renderDeployment(app)
	if err != nil {
		return nil, err
	}
	routes, err := renderRoutes(app)
	if err != nil {
		return nil, err
	}
	objects := slices.Concat(
		renderClaims(app), renderFiles(app), []child.Object{deployment},
		renderAutoscaler(app), renderService(app), Budget(app), routes, renderJobs(app),
	)
	PinSecrets(app, objects...)
	return objects, nil
}

// Selector returns the labels that tell the app's pods from all others.
func Selector(app *berthv1.AppService) map[string]string {
	if len(app.Spec.Selector) > 0 {
		return maps.Clone(app.Spec.Selector)
	}
	return map[string]string{berthv1.LabelApp: app.Name}
}

// childName joins the app's name and a suffix. If that is too long, a hash of
// the whole keeps it apart from other names that are cut to the same.
func childName(app *berthv1.AppService, suffix string, limit int) string {
	name := app.Name + "-" + suffix
	if len(name) <= limit {
		return name
	}
	return strings.TrimRight(name[:limit-11], "-") + "-" + berthv1.Hash(name)[:10]
}

func objectMeta(app *berthv1.AppService, name string) metav1.ObjectMeta {
	labels, annotations := inherited(app.Labels), inherited(app.Annotations)
	labels[berthv1.LabelApp] = app.Name
	labels[LabelManagedBy] = "berth"
	annotations[berthv1.AnnotationOwner] = app.Identity()
	return metav1.ObjectMeta{
		Name: name, Namespace: app.Namespace, Labels: labels, Annotations: annotations,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(app, berthv1.GroupVersion.WithKind(berthv1.Kind))},
	}
}

// inherited drops the keys that are bookkeeping about the AppService itself.
func inherited(entries map[string]string) map[string]string {
	kept := metadata.WithoutBerthKeys(entries)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return strings.HasPrefix(key, "deployment.kubernetes.io/") || key == "kubectl.kubernetes.io/last-applied-configuration"
	})
	return kept
}
