package workload

import (
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// Render returns the objects that an app needs, in the order to write them. It
// is a pure function, and the only place where the spec's defaults are applied.
func Render(app *berthv1.AppService) []client.Object {
	app = app.DeepCopy()
	objects := []client.Object{renderDeployment(app)}
	if service := renderService(app); service != nil {
		objects = append(objects, service)
	}
	return objects
}

// selector returns the labels that tell the app's pods from all others.
func selector(app *berthv1.AppService) map[string]string {
	return map[string]string{berthv1.LabelApp: app.Name}
}

func objectMeta(app *berthv1.AppService, name string) metav1.ObjectMeta {
	labels, annotations := inherited(app.Labels), inherited(app.Annotations)
	labels[berthv1.LabelApp] = app.Name
	labels["app.kubernetes.io/managed-by"] = "berth"
	annotations[berthv1.AnnotationOwner] = app.Identity()
	return metav1.ObjectMeta{
		Name: name, Namespace: app.Namespace, Labels: labels, Annotations: annotations,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(app, berthv1.GroupVersion.WithKind(berthv1.Kind))},
	}
}

// inherited drops the keys that are bookkeeping about the AppService itself.
func inherited(entries map[string]string) map[string]string {
	kept := make(map[string]string, len(entries)+2)
	maps.Copy(kept, entries)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return strings.HasPrefix(key, "berth.dev/") || strings.HasPrefix(key, "deployment.kubernetes.io/") ||
			key == "kubectl.kubernetes.io/last-applied-configuration"
	})
	return kept
}
