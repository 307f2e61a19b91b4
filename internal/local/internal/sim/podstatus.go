package sim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// reportStatus sets the status that a kubelet would settle on. It skips the
// states on the way, so a faulty pod is never ready, and it derives all else
// from its arguments, so a second report changes nothing.
func reportStatus(pod *corev1.Pod, inTheWay obstacles) {
	status := &pod.Status
	status.ObservedGeneration = pod.Generation
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil

	mayStart := !inTheWay.unmounted
	for _, spec := range pod.Spec.InitContainers {
		c := newContainer(pod, spec, initRole(spec))
		report := c.held()
		if mayStart {
			report = c.launched(inTheWay.configErrors[c.spec.Name])
			mayStart = c.letsNextStart(report)
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, report)
	}
	for _, spec := range pod.Spec.Containers {
		c := newContainer(pod, spec, roleMain)
		report := c.held()
		if mayStart {
			report = c.launched(inTheWay.configErrors[c.spec.Name])
		}
		status.ContainerStatuses = append(status.ContainerStatuses, report)
	}

	status.Phase = phase(status)
	if finished(status.Phase) {
		stopSidecars(pod)
	}
	reportConditions(pod)
}

func phase(status *corev1.PodStatus) corev1.PodPhase {
	switch main := status.ContainerStatuses; {
	case slices.ContainsFunc(status.InitContainerStatuses, failed):
		return corev1.PodFailed
	case slices.ContainsFunc(main, neverRan):
		return corev1.PodPending
	case slices.ContainsFunc(main, func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }):
		return corev1.PodRunning
	case slices.ContainsFunc(main, failed):
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

func stopSidecars(pod *corev1.Pod) {
	for i, spec := range pod.Spec.InitContainers {
		if report := &pod.Status.InitContainerStatuses[i]; report.State.Running != nil {
			*report = newContainer(pod, spec, roleSidecar).exited(completed)
		}
	}
}

func finished(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

func failed(c corev1.ContainerStatus) bool {
	return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0
}

func neverRan(c corev1.ContainerStatus) bool { return c.ContainerID == "" }
