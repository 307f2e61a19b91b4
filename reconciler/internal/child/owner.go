package child

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// Owns reports whether an object is the app's: by its owner reference, or by its
// annotation if it is storage or an earlier AppService of the same app left it behind.
func Owns(app *berthv1.AppService, object Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner != nil && owner.UID == app.UID {
		return true
	}
	mark := app.Identity()
	if IsClaim(object) {
		mark = StorageOwner(app)
	}
	return object.GetAnnotations()[berthv1.AnnotationOwner] == mark && (owner == nil || isAppService(*owner))
}

func isAppService(owner metav1.OwnerReference) bool {
	return owner.Kind == berthv1.Kind && owner.APIVersion == berthv1.GroupVersion.String()
}

// SetOwners replaces an object's references to AppServices, and keeps all others.
func SetOwners(object Object, owners []metav1.OwnerReference) {
	others := slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), isAppService)
	object.SetOwnerReferences(append(slices.Clone(owners), others...))
}

// StorageOwner marks a claim as belonging to a name and not to one app, so that
// it returns to the next app of that name.
func StorageOwner(app *berthv1.AppService) string { return "appservices/" + app.Name }

// Deployers mark what they manage with a label or an annotation, and not with an
// owner reference. Each would undo Berth's writes, or prune the object. The
// importer's deployerMarks must cover every key here.
var Deployers = []struct{ Name, Key string }{
	{"Flux", "kustomize.toolkit.fluxcd.io/name"},
	{"Flux", "helm.toolkit.fluxcd.io/name"},
	{"Argo CD", "argocd.argoproj.io/tracking-id"},
	{"Argo CD", "argocd.argoproj.io/instance"},
	{"Helm", "meta.helm.sh/release-name"},
}
