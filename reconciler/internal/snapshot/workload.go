package snapshot

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Role says what a workload is for.
type Role string

// Stable is the role of the Deployment that serves an app.
const Stable Role = "stable"

// RevisionAnnotation numbers a Deployment's templates, on it and on its ReplicaSets.
const RevisionAnnotation = "deployment.kubernetes.io/revision"

// Workload is one Deployment, and what runs under its name.
type Workload struct {
	// Deployment is nil if it does not exist or is being deleted.
	Deployment *appsv1.Deployment
	// ReplicaSets and Pods include those that an earlier Deployment has left behind.
	ReplicaSets []appsv1.ReplicaSet
	Pods        []corev1.Pod
	// MatchesSpec is set for a Deployment that is about to be adopted, if the spec describes its pods.
	MatchesSpec bool
}

// IsRolledOut is the test of kubectl rollout status, made exact: no pod of an
// older template is left, and none beyond the number asked for.
func (w Workload) IsRolledOut() bool {
	if w.Deployment == nil {
		return false
	}
	want, status := ptr.Deref(w.Deployment.Spec.Replicas, 1), w.Deployment.Status
	return w.isObserved() && status.UpdatedReplicas == want && status.Replicas == want && status.AvailableReplicas == want
}

func (w Workload) isObserved() bool {
	return w.Deployment.Status.ObservedGeneration >= w.Deployment.Generation
}

// CurrentName names the ReplicaSet of the present template. It returns "" while
// the Deployment's controller has yet to catch up.
func (w Workload) CurrentName() string {
	for i := range w.ReplicaSets {
		set := &w.ReplicaSets[i]
		// The revision can lag behind the observed generation: for a scale, a Recreate or a return to an earlier template.
		if w.isObserved() && metav1.IsControlledBy(set, w.Deployment) &&
			set.Annotations[RevisionAnnotation] == w.Deployment.Annotations[RevisionAnnotation] && (IsIdle(set) || w.IsCurrent(set)) {
			return set.Name
		}
	}
	return ""
}

// IsCurrent reports whether a ReplicaSet's pods are those that the Deployment asks for now.
func (w Workload) IsCurrent(set *appsv1.ReplicaSet) bool {
	has, wants := set.Spec.Template, w.Deployment.Spec.Template
	has.Labels, wants.Labels = maps.Clone(has.Labels), maps.Clone(wants.Labels)
	delete(has.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(wants.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return metav1.IsControlledBy(set, w.Deployment) && equality.Semantic.DeepEqual(has, wants)
}

// PodsOf returns a ReplicaSet's pods that are not stopping.
func (w Workload) PodsOf(set *appsv1.ReplicaSet) (pods []*corev1.Pod) {
	for i := range w.Pods {
		if pod := &w.Pods[i]; metav1.IsControlledBy(pod, set) && pod.DeletionTimestamp == nil {
			pods = append(pods, pod)
		}
	}
	return pods
}

// UpdatedPods counts the pods of the present template.
func (w Workload) UpdatedPods() (count int32) {
	// Until then, the Deployment's own count may be of the template before.
	if w.isObserved() {
		return w.Deployment.Status.UpdatedReplicas
	}
	for i := range w.ReplicaSets {
		if set := &w.ReplicaSets[i]; w.IsCurrent(set) {
			count += set.Status.Replicas
		}
	}
	return min(count, w.Deployment.Status.Replicas)
}

// IsIdle reports whether a ReplicaSet neither has nor wants pods. The cache drops the template of such a one.
func IsIdle(set *appsv1.ReplicaSet) bool {
	return ptr.Deref(set.Spec.Replicas, 1) == 0 && set.Status.Replicas == 0
}

// HasEnded reports whether a pod will never run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// ContainerStatuses returns those of a pod's init containers, and then the others.
func ContainerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
