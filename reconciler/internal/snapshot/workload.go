package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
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
	// Options are set if the Deployment does not record its own, and the spec with these describes its pods.
	Options *render.PodOptions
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
	// Most old ReplicaSets have another image, and the whole comparison is slow.
	if !slices.EqualFunc(has.Spec.Containers, wants.Spec.Containers, func(a, b corev1.Container) bool { return a.Image == b.Image }) {
		return false
	}
	has.Labels, wants.Labels = maps.Clone(has.Labels), maps.Clone(wants.Labels)
	delete(has.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(wants.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return metav1.IsControlledBy(set, w.Deployment) && equality.Semantic.DeepEqual(has, wants)
}

// Current returns the ReplicaSet of the present template, or nil if that has no pods and wants none.
func (w Workload) Current() *appsv1.ReplicaSet {
	if i := slices.IndexFunc(w.ReplicaSets, func(set appsv1.ReplicaSet) bool { return w.Deployment != nil && w.IsCurrent(&set) }); i >= 0 {
		return &w.ReplicaSets[i]
	}
	return nil
}

// Available counts a ReplicaSet's pods that have been ready for the app's minReadySeconds. The ReplicaSet's
// own count leaves out new pods while their soak is endless, and for a moment afterwards.
func (w Workload) Available(set *appsv1.ReplicaSet, now time.Time) int32 {
	var soaked int32
	soak := time.Duration(child.SpecWithRealTimes(w.Deployment).MinReadySeconds) * time.Second
	for _, pod := range w.PodsOf(set) {
		if since := ReadySince(pod); since != nil && (soak == 0 || now.Sub(since.Time) >= soak) {
			soaked++
		}
	}
	return max(soaked, set.Status.AvailableReplicas)
}

// Active returns the Deployment's ReplicaSets that have or want pods, by name.
func (w Workload) Active() (sets []*appsv1.ReplicaSet) {
	for i := range w.ReplicaSets {
		if set := &w.ReplicaSets[i]; w.Deployment != nil && metav1.IsControlledBy(set, w.Deployment) && !IsIdle(set) {
			sets = append(sets, set)
		}
	}
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(a.Name, b.Name) })
	return sets
}

// PodsOf returns a ReplicaSet's pods that are not stopping. Nil has none.
func (w Workload) PodsOf(set *appsv1.ReplicaSet) (pods []*corev1.Pod) {
	for i := range w.Pods {
		if pod := &w.Pods[i]; set != nil && metav1.IsControlledBy(pod, set) && pod.DeletionTimestamp == nil {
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

// CreateFailure returns why a ReplicaSet cannot make its pods, or nil.
func CreateFailure(set *appsv1.ReplicaSet) *appsv1.ReplicaSetCondition {
	for _, condition := range set.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue && condition.Reason == "FailedCreate" {
			return &condition
		}
	}
	return nil
}
