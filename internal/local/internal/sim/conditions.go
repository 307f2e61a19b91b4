package sim

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// verdict is a condition without its type and timestamps.
type verdict struct {
	status          corev1.ConditionStatus
	reason, message string
}

var holds = verdict{status: corev1.ConditionTrue}

func fails(reason, message string) verdict { return verdict{corev1.ConditionFalse, reason, message} }

// reportConditions sets the conditions that a kubelet owns from the phase and container statuses.
func reportConditions(pod *corev1.Pod) {
	sandbox := holds
	if !hasSandbox(pod) || finished(pod.Status.Phase) {
		sandbox = fails("", "")
	}
	setCondition(pod, corev1.PodReadyToStartContainers, sandbox)
	setCondition(pod, corev1.PodInitialized, initialized(pod))
	setCondition(pod, corev1.PodReady, ready(pod))
	setCondition(pod, corev1.ContainersReady, containersReady(pod))
	setCondition(pod, corev1.PodScheduled, holds)
}

func initialized(pod *corev1.Pod) verdict {
	if pod.Status.Phase == corev1.PodSucceeded {
		return verdict{status: corev1.ConditionTrue, reason: "PodCompleted"}
	}
	var incomplete []string
	for _, c := range pod.Status.InitContainerStatuses {
		startedSidecar := isSidecar(pod, c.Name) && c.State.Running != nil
		if !c.Ready && !startedSidecar {
			incomplete = append(incomplete, c.Name)
		}
	}
	mainRan := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !neverRan(c) })
	if mainRan || len(incomplete) == 0 {
		return holds
	}
	return fails("ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %s", incomplete))
}

func containersReady(pod *corev1.Pod) verdict {
	if pod.Status.Phase == corev1.PodSucceeded {
		return fails("PodCompleted", "")
	}
	if pod.Status.Phase == corev1.PodFailed {
		return fails("PodFailed", "")
	}
	var unready []string
	for _, c := range pod.Status.InitContainerStatuses {
		if !c.Ready && isSidecar(pod, c.Name) {
			unready = append(unready, c.Name)
		}
	}
	for _, c := range pod.Status.ContainerStatuses {
		if !c.Ready {
			unready = append(unready, c.Name)
		}
	}
	if len(unready) == 0 {
		return holds
	}
	return fails("ContainersNotReady", fmt.Sprintf("containers with unready status: %s", unready))
}

func ready(pod *corev1.Pod) verdict {
	if containers := containersReady(pod); containers != holds {
		return containers
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if c := findCondition(pod, gate.ConditionType); c == nil || c.Status != corev1.ConditionTrue {
			return fails("ReadinessGatesNotReady", fmt.Sprintf("the status of pod readiness gate %q is not \"True\"", gate.ConditionType))
		}
	}
	return holds
}

func isSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(spec corev1.Container) bool {
		return spec.Name == name && initRole(spec) == roleSidecar
	})
}

func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, v verdict) {
	if findCondition(pod, kind) == nil {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind})
	}
	c := findCondition(pod, kind)
	if c.Status != v.status {
		c.LastTransitionTime = metav1.Now()
	}
	c.Status, c.Reason, c.Message, c.ObservedGeneration = v.status, v.reason, v.message, pod.Generation
}

func findCondition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		return nil
	}
	return &pod.Status.Conditions[i]
}
