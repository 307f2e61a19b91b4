package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// podNews spares a pass for each step of a pod that starts as it should. Its
// ReplicaSet tells when it is ready, and a rollout is rechecked anyway.
var podNews = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return isTroubled(e.Object) },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return isTroubled(e.ObjectOld) || isTroubled(e.ObjectNew) || e.ObjectNew.GetDeletionTimestamp() != nil
	},
}

func isTroubled(object client.Object) bool {
	pod := as[*corev1.Pod](object)
	return pod.Status.Phase == corev1.PodFailed ||
		slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }) ||
		slices.ContainsFunc(containerStatuses(pod), func(c corev1.ContainerStatus) bool {
			waiting := c.State.Waiting
			return c.RestartCount > 0 || waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing"
		})
}
