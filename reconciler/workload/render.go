package workload

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

const labelManagedBy = "app.kubernetes.io/managed-by"

// SpecError says that a spec cannot be rendered.
type SpecError string

func (e SpecError) Error() string { return string(e) }

// Render returns the objects that an app needs, in the order to write them. It
// is a pure function, and the only place where the spec's defaults are applied.
// Its error is a [SpecError].
func Render(app *berthv1.AppService) ([]client.Object, error) {
	app = app.DeepCopy()
	deployment, err := renderDeployment(app)
	if err != nil {
		return nil, err
	}
	routes, err := renderRoutes(app)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		renderClaims(app), renderFiles(app), []client.Object{deployment},
		renderAutoscaler(app), renderService(app), renderBudget(app), routes, renderJobs(app),
	), nil
}

// selector returns the labels that tell the app's pods from all others.
func selector(app *berthv1.AppService) map[string]string {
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
	labels[labelManagedBy] = "berth"
	annotations[berthv1.AnnotationOwner] = app.Identity()
	return metav1.ObjectMeta{
		Name: name, Namespace: app.Namespace, Labels: labels, Annotations: annotations,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(app, berthv1.GroupVersion.WithKind(berthv1.Kind))},
	}
}

// inherited drops the keys that are bookkeeping about the AppService itself.
func inherited(entries map[string]string) map[string]string {
	kept := withoutBerthKeys(entries)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return strings.HasPrefix(key, "deployment.kubernetes.io/") || key == "kubectl.kubernetes.io/last-applied-configuration"
	})
	return kept
}

// withoutBerthKeys returns a copy that is never nil.
func withoutBerthKeys(entries map[string]string) map[string]string {
	kept := make(map[string]string, len(entries)+2)
	for key, value := range entries {
		if !strings.HasPrefix(key, "berth.dev/") {
			kept[key] = value
		}
	}
	return kept
}

// first returns the first object of a type, or nil.
func first[T client.Object](objects []client.Object) (none T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			return typed
		}
	}
	return none
}

// without removes the objects of a type.
func without[T client.Object](objects []client.Object) []client.Object {
	return slices.DeleteFunc(objects, func(object client.Object) bool {
		_, ok := object.(T)
		return ok
	})
}
