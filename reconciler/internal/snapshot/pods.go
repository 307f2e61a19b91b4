package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// HasEnded reports whether a pod will never run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// ContainerStatuses returns those of a pod's init containers, and then the others.
func ContainerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// LastExit returns how a container last ended, or nil if it never has.
func LastExit(c corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	return cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
}

// Uptime is zero unless the container is running.
func Uptime(c corev1.ContainerStatus, now time.Time) time.Duration {
	if running := c.State.Running; running != nil {
		return now.Sub(running.StartedAt.Time)
	}
	return 0
}

// KeepsRestarting reports whether a container has ended at least twice, and has yet
// to show that this is over. Its readiness says nothing, as it looks ready between crashes.
func KeepsRestarting(c corev1.ContainerStatus, now time.Time) bool {
	// After a run this long, the kubelet too forgets the earlier restarts.
	const soundRun = 10 * time.Minute
	// The kubelet sometimes loses the record of the last exit, but not the count.
	exit, exits := ptr.Deref(LastExit(c), corev1.ContainerStateTerminated{}), c.RestartCount
	if c.State.Running == nil && LastExit(c) != nil {
		exits++ // The restart after the last exit has yet to be counted.
	}
	isCompletedInit := c.Ready && c.State.Terminated != nil
	if exits < 2 || isCompletedInit {
		return false
	}
	var lastRun time.Duration
	if exit.StartedAt.Unix() > 0 {
		lastRun = exit.FinishedAt.Sub(exit.StartedAt.Time)
	}
	return lastRun < soundRun && Uptime(c, now) < lastRun+time.Minute
}

// RestartingContainers returns those of some pods that keep restarting.
func RestartingContainers(now time.Time, pods ...*corev1.Pod) (restarting []corev1.ContainerStatus) {
	for _, pod := range pods {
		for _, c := range ContainerStatuses(pod) {
			if !HasEnded(pod) && KeepsRestarting(c, now) {
				restarting = append(restarting, c)
			}
		}
	}
	return restarting
}

// ReadySince returns when a pod last turned ready, or nil if it is not.
func ReadySince(pod *corev1.Pod) *metav1.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return &condition.LastTransitionTime
		}
	}
	return nil
}

// Container returns the status of one of a pod's containers, or zero.
func Container(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range ContainerStatuses(pod) {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// Digests returns the different digests of an image that a container runs in some
// pods, the oldest pod's first. A node can know the same bytes by another repository's
// digest, or by none. Neither could be pulled under this image's name, so neither counts.
func Digests(pods []*corev1.Pod, container, image string) (digests []string) {
	wanted, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return nil
	}
	byAge := func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}
	for _, pod := range slices.SortedFunc(slices.Values(pods), byAge) {
		runs, _ := reference.ParseNormalizedNamed(strings.TrimPrefix(Container(pod, container).ImageID, "docker-pullable://"))
		if pinned, ok := runs.(reference.Canonical); ok && !HasEnded(pod) && pinned.Name() == wanted.Name() && !slices.Contains(digests, pinned.Digest().String()) {
			digests = append(digests, pinned.Digest().String())
		}
	}
	return digests
}

// Unschedulable returns the scheduler's words for why no node takes a pod, or "".
func Unschedulable(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return cmp.Or(condition.Message, condition.Reason)
		}
	}
	return ""
}

// StartObstacle returns, in Kubernetes' words, what keeps a pod from being placed or a container from being started, or "".
func StartObstacle(pod *corev1.Pod) string {
	if why := Unschedulable(pod); why != "" {
		return why
	}
	for _, c := range ContainerStatuses(pod) {
		if waiting := c.State.Waiting; waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return cmp.Or(waiting.Message, waiting.Reason)
		}
	}
	return ""
}
