package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// overOwnLimit matches how a kubelet evicts a pod for the pod's limits, and not for the node's.
var overOwnLimit = regexp.MustCompile(`exceeded its local ephemeral storage limit|exceeds the (total )?limit`)

// diagnoseEndedPods covers the pods that a kubelet has rejected or evicted, while
// their ReplicaSet is short. Such pods stay for long, so those from before a rollout do not count.
func diagnoseEndedPods(set *appsv1.ReplicaSet, pods []*corev1.Pod, rolloutStart time.Time, events map[types.UID]snapshot.Events) []finding.Finding {
	wanted := ptr.Deref(set.Spec.Replicas, 1)
	if set.Status.ReadyReplicas >= wanted {
		return nil
	}
	var bySpec, byNode []finding.Finding
	for _, pod := range pods {
		status := pod.Status
		if status.Phase == corev1.PodSucceeded {
			status = evictionOf(lastSucceeded(pods), events)
		}
		// A rollout is first seen a little after its cause.
		if status.Phase != corev1.PodFailed || !changedAfter(pod, rolloutStart.Add(-time.Minute)) {
			continue
		}
		f := finding.New(reason.StartFailed, "A node has ended a pod. %s", cmp.Or(status.Message, status.Reason, "It gave no reason.")).WithHint("%s", remedyForEnd(status))
		if f.Hint != "" {
			bySpec = append(bySpec, f)
		} else {
			f.Hint = "Another pod takes its place. If this lasts, check resources.requests, or ask the cluster's operators."
			byNode = append(byNode, f)
		}
	}
	if len(bySpec) == 0 {
		return byNode
	}
	// It repeats once replacements have gone the same way.
	for i := range bySpec {
		bySpec[i].Fatal = len(bySpec) >= int(wanted)+restartPatience-1
	}
	return bySpec
}

// lastSucceeded returns the newest pod whose containers all exited with 0, or nil. Its events stand for those of all such pods.
func lastSucceeded(pods []*corev1.Pod) (last *corev1.Pod) {
	for _, pod := range pods {
		if pod.Status.Phase == corev1.PodSucceeded &&
			(last == nil || cmp.Or(pod.CreationTimestamp.Compare(last.CreationTimestamp.Time), cmp.Compare(pod.Name, last.Name)) > 0) {
			last = pod
		}
	}
	return last
}

// evictionOf returns the status that a pod should have if it was evicted, or else its own.
// One that exits with 0 on SIGTERM counts as succeeded, and only an event says otherwise.
func evictionOf(pod *corev1.Pod, events map[types.UID]snapshot.Events) corev1.PodStatus {
	if event := events[pod.UID].Latest(func(event *corev1.Event) bool { return event.Reason == "Evicted" }); event != nil {
		return corev1.PodStatus{Phase: corev1.PodFailed, Reason: event.Reason, Message: event.Message}
	}
	return pod.Status
}

// remedyForEnd returns "" unless the spec is why a pod was ended.
func remedyForEnd(status corev1.PodStatus) string {
	switch {
	case status.Reason == "SysctlForbidden":
		return "Remove it from podSecurityContext.sysctls, or ask the cluster's operators to allow it."
	case status.Reason == "AppArmor":
		return "Check the appArmorProfile of securityContext and podSecurityContext against what the nodes have."
	case status.Reason == "Evicted" && overOwnLimit.MatchString(status.Message):
		return "Write less to disk, or raise resources.limits.ephemeral-storage or the sizeLimit of the emptyDir in volumes."
	default:
		return ""
	}
}

func changedAfter(pod *corev1.Pod, moment time.Time) bool {
	return pod.CreationTimestamp.After(moment) ||
		slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.LastTransitionTime.After(moment) })
}
