package workload

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// currentReplicaSet names the ReplicaSet of the present template. It returns ""
// while the Deployment's controller has yet to catch up.
func currentReplicaSet(deployment *appsv1.Deployment, replicaSets []appsv1.ReplicaSet) string {
	if deployment.Status.ObservedGeneration < deployment.Generation {
		return ""
	}
	for i := range replicaSets {
		set := &replicaSets[i]
		// The revision can lag behind the observed generation: for a scale, a Recreate or a return to an earlier template.
		if metav1.IsControlledBy(set, deployment) && set.Annotations[revisionAnnotation] == deployment.Annotations[revisionAnnotation] &&
			(isIdle(set) || runsTemplate(set, deployment)) {
			return set.Name
		}
	}
	return ""
}

// isIdle reports whether a ReplicaSet neither has nor wants pods. The cache drops the template of such a one.
func isIdle(set *appsv1.ReplicaSet) bool {
	return ptr.Deref(set.Spec.Replicas, 1) == 0 && set.Status.Replicas == 0
}

// runsTemplate reports whether a ReplicaSet's pods are those that its Deployment asks for now.
func runsTemplate(set *appsv1.ReplicaSet, deployment *appsv1.Deployment) bool {
	has, wants := set.Spec.Template, deployment.Spec.Template
	has.Labels, wants.Labels = maps.Clone(has.Labels), maps.Clone(wants.Labels)
	delete(has.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(wants.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return metav1.IsControlledBy(set, deployment) && equality.Semantic.DeepEqual(has, wants)
}

// updatedPods counts the pods of the present template.
func updatedPods(deployment *appsv1.Deployment, replicaSets []appsv1.ReplicaSet) (count int32) {
	// Until then, the Deployment's own count may be of the template before.
	if deployment.Status.ObservedGeneration >= deployment.Generation {
		return deployment.Status.UpdatedReplicas
	}
	for i := range replicaSets {
		if set := &replicaSets[i]; runsTemplate(set, deployment) {
			count += set.Status.Replicas
		}
	}
	return min(count, deployment.Status.Replicas)
}
