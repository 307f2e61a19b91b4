package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

// How patient a rollout is with faults that often pass.
const (
	pullPatience    = 2 * time.Minute
	restartPatience = 3
)

// missingImage matches how registries say that they have no such image.
var missingImage = regexp.MustCompile(`(?i)code = NotFound|: not found|manifest unknown|name unknown|repository does not exist`)

func diagnosePod(pod *corev1.Pod, template *corev1.PodSpec, now time.Time) (findings []finding) {
	// An evicted pod stays for a while, and its replacement tells the story.
	if pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
		return nil
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			findings = append(findings, finding{Problem: berthv1.Problem{
				Reason: berthv1.ReasonUnschedulable, Message: refusal.Shorten(condition.Message),
				Hint: "Unless a node is on its way, lower resources.requests, or check nodeSelector, tolerations and storage.",
			}})
		}
	}
	var running time.Duration
	if pod.Status.StartTime != nil {
		running = now.Sub(pod.Status.StartTime.Time)
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if found := cmp.Or(diagnosePull(status, running), diagnoseCrash(status, template)); found != nil {
			found.Container = status.Name
			findings = append(findings, *found)
		}
	}
	return findings
}

func diagnosePull(status corev1.ContainerStatus, running time.Duration) *finding {
	waiting := status.State.Waiting
	if waiting == nil {
		return nil
	}
	var fatal bool
	switch waiting.Reason {
	case "InvalidImageName", "ErrImageNeverPull":
		fatal = true
	case "ImagePullBackOff":
		fatal = missingImage.MatchString(waiting.Message) || running > pullPatience
	case "ErrImagePull", "ImageInspectError", "RegistryUnavailable":
		fatal = running > pullPatience
	default:
		return nil
	}
	return &finding{fatal: fatal, Problem: berthv1.Problem{
		Reason:  berthv1.ReasonImagePullFailed,
		Message: refusal.Shorten(cmp.Or(waiting.Message, waiting.Reason)),
		Hint:    fmt.Sprintf("Check that image %s exists, and that the cluster may pull it.", status.Image),
	}}
}

func diagnoseCrash(status corev1.ContainerStatus, template *corev1.PodSpec) *finding {
	exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	backingOff := status.State.Waiting != nil && status.State.Waiting.Reason == "CrashLoopBackOff"
	if status.Ready || exit == nil || !backingOff && status.RestartCount < 2 {
		return nil
	}
	found := &finding{fatal: status.RestartCount >= restartPatience}
	if exit.Reason == "OOMKilled" {
		found.Problem = berthv1.Problem{
			Reason:  berthv1.ReasonOutOfMemory,
			Message: fmt.Sprintf("Container %s was killed for running out of memory.", status.Name),
			Hint:    memoryHint(status.Name, template),
		}
		return found
	}
	message := fmt.Sprintf("Container %s keeps exiting, last with code %d.", status.Name, exit.ExitCode)
	if exit.Message != "" {
		message += " Its last words: " + exit.Message
	}
	found.Problem = berthv1.Problem{
		Reason: berthv1.ReasonCrashLoop, Message: refusal.Shorten(message),
		Hint: "Check image, command, args and env, and that livenessProbe gives the app time to start.",
	}
	return found
}

func memoryHint(container string, template *corev1.PodSpec) string {
	for _, c := range slices.Concat(template.InitContainers, template.Containers) {
		if limit := c.Resources.Limits.Memory(); c.Name == container && !limit.IsZero() {
			return fmt.Sprintf("Raise resources.limits.memory, now %s.", limit)
		}
	}
	return "Set resources.requests.memory to what the app needs, so that its node keeps that much free."
}
