package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// isSlowToSetUp reports whether a node has had a pod for a while without giving it
// its volumes and its network.
func (e examiner) isSlowToSetUp(pod *corev1.Pod) bool {
	const usual = 10 * time.Second
	return pod.Status.StartTime != nil && e.now.Sub(pod.Status.StartTime.Time) > usual &&
		slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReadyToStartContainers && c.Status == corev1.ConditionFalse
		})
}

// explainSetUp returns nil once a pull has begun. The kubelet gets that far only
// when the pod is set up, but does not update the pod's condition until afterwards.
func (e examiner) explainSetUp(events snapshot.Events) *finding.Finding {
	failure := events.Latest(func(event *corev1.Event) bool {
		return slices.Contains([]string{"FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"}, event.Reason)
	})
	pull := events.Latest(func(event *corev1.Event) bool { return event.Reason == "Pulling" || event.Reason == "Pulled" })
	switch {
	case failure == nil, pull != nil && !pull.LastTimestamp.Before(&failure.LastTimestamp):
		return nil
	case missingConfig.MatchString(failure.Message):
		return e.diagnoseMissingConfig(failure.Message)
	case failure.Reason == "FailedCreatePodSandBox", nodeIsBehind.MatchString(failure.Message):
		return new(finding.New(reason.StartFailed, "%s", refusal.Cause(failure.Message)))
	default:
		return new(finding.New(reason.VolumePending, "%s", failure.Message).
			WithHint("Check volumes and storage. A disk that another node still holds is usually released within minutes."))
	}
}

// nodeIsBehind matches a mount that fails only because a busy kubelet has yet to read a Secret or a ConfigMap.
var nodeIsBehind = regexp.MustCompile(`" not registered|failed to sync \w+ cache`)

// missingConfig matches how a kubelet names a Secret or a ConfigMap that is missing, or that lacks a key.
var missingConfig = regexp.MustCompile(`(?i)(secret|configmap) (?:"([^"]+)" not found|\S+/(\S+)$)|references non-existent \w+ key`)

// diagnoseMissingConfig returns nil for an object that the spec uses, as the plan says that sooner and better.
func (e examiner) diagnoseMissingConfig(message string) *finding.Finding {
	match := missingConfig.FindStringSubmatch(message)
	name, key := reason.MissingConfigMap, child.Key{Kind: render.KindConfigMap, Name: match[2] + match[3]}
	if strings.EqualFold(match[1], render.KindSecret) {
		name, key.Kind = reason.MissingSecret, render.KindSecret
	}
	if _, isUsed := e.configs[key]; isUsed || key.Name == "" {
		return nil
	}
	return new(finding.New(name, "%s is missing or incomplete. The cluster's admission has added it to the pods: %s", key, message).
		WithHint("The spec does not ask for it. Ask the cluster's operators, for example about their service mesh."))
}
