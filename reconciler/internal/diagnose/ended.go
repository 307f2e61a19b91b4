package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/refusal"
)

// overOwnLimit matches how a kubelet evicts a pod for the pod's limits, and not for the node's.
var overOwnLimit = regexp.MustCompile(`exceeded its local ephemeral storage limit|exceeds the (total )?limit`)

// diagnoseEndedPods covers the pods that a kubelet has rejected or evicted, while
// their ReplicaSet is short. Such pods stay for long, so those from before a rollout do not count.
func diagnoseEndedPods(set *appsv1.ReplicaSet, pods []*corev1.Pod, rolloutStart time.Time) []finding.Finding {
	wanted := ptr.Deref(set.Spec.Replicas, 1)
	if set.Status.ReadyReplicas >= wanted {
		return nil
	}
	var bySpec, byNode []finding.Finding
	for _, pod := range pods {
		// A rollout is first seen a little after its cause.
		if pod.Status.Phase != corev1.PodFailed || !changedAfter(pod, rolloutStart.Add(-time.Minute)) {
			continue
		}
		cause := cmp.Or(pod.Status.Message, pod.Status.Reason, "It gave no reason.")
		f := finding.Finding{Problem: berthv1.Problem{
			Reason: reason.StartFailed, Message: refusal.Shorten("A node has ended a pod. " + cause), Hint: remedyForEnd(pod.Status),
		}}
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
