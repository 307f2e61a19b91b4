package child

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

// Berth's notes on a Deployment. Kubernetes copies them to the present ReplicaSet.
const (
	// AnnotationRendered holds the hash of the content that was last written.
	AnnotationRendered = "berth.dev/rendered"
	// AnnotationPods says which spec the pod template came from, and with which options.
	AnnotationPods = "berth.dev/pods"
)

// Deployments keep their scale and their halt apart from their content, so that scaling sends the pod
// template back untouched and cannot restart anything.
var Deployments = kindFor[*appsv1.Deployment, *appsv1.DeploymentList]{
	hashOf: hashDeployment,
	replaceIn: func(next, desired *appsv1.Deployment) {
		metadata.Annotate(next, AnnotationRendered, hashDeployment(desired))
		metadata.Annotate(next, AnnotationPods, desired.Annotations[AnnotationPods])
		before := next.Spec
		next.Spec = desired.Spec
		next.Spec.Replicas, next.Spec.Paused = before.Replicas, before.Paused
		soakAs(next, desired)
		keepOthersPodMetadata(next, before.Template.ObjectMeta)
		keepReloaderVariables(next.Spec.Template.Spec.Containers, before.Template.Spec.Containers)
	},
	adjustIn: func(next, desired *appsv1.Deployment) {
		next.Spec.Replicas = desired.Spec.Replicas
		haltAs(next, desired)
	},
}

func hashDeployment(deployment *appsv1.Deployment) string {
	spec := SpecWithRealTimes(deployment)
	spec.Replicas, spec.Paused = nil, false
	return berthv1.Hash(spec)
}

// keepOthersPodMetadata carries over what others put on the pod template, such
// as the stamp of kubectl rollout restart. Dropping it would restart the pods.
// Which keys are ours is noted on the Deployment, where it restarts nothing.
func keepOthersPodMetadata(next *appsv1.Deployment, before metav1.ObjectMeta) {
	merge := func(entries *map[string]string, present map[string]string, note string) {
		var own string
		*entries, own = metadata.MergeKeys(metadata.WithoutBerthKeys(present), *entries, next.Annotations[note])
		metadata.Annotate(next, note, own)
	}
	merge(&next.Spec.Template.Labels, before.Labels, "berth.dev/pod-labels")
	merge(&next.Spec.Template.Annotations, before.Annotations, "berth.dev/pod-annotations")
}

// Reloader restarts pods by setting a variable with this prefix. It can also pause a
// Deployment to gather changes, and then sets that annotation.
const (
	reloaderVariable = "STAKATER_"
	reloaderPause    = "deployment.reloader.stakater.com/paused-at"
)

// keepReloaderVariables carries over Reloader's stamps. Dropping one would undo its restart.
func keepReloaderVariables(next, before []corev1.Container) {
	for _, old := range before {
		i := slices.IndexFunc(next, func(c corev1.Container) bool { return c.Name == old.Name })
		for _, variable := range old.Env {
			isSame := func(v corev1.EnvVar) bool { return v.Name == variable.Name }
			if i >= 0 && strings.HasPrefix(variable.Name, reloaderVariable) && !slices.ContainsFunc(next[i].Env, isSame) {
				next[i].Env = append(next[i].Env, variable)
			}
		}
	}
}
