package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// unboundClaims is how the scheduler says that a claim has no volume.
const unboundClaims = "unbound immediate PersistentVolumeClaims"

// examiner finds what is wrong with the pods of one template.
type examiner struct {
	app *berthv1.AppService
	// template is the Deployment's, and so has Kubernetes' defaults.
	template *corev1.PodSpec
	now      time.Time
}

func (e examiner) diagnosePod(pod *corev1.Pod) (findings []finding.Finding) {
	// The containers of a pod that has ended say nothing of why it did.
	if snapshot.HasEnded(pod) {
		return nil
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			findings = append(findings, e.unschedulable(condition.Message))
		}
	}
	for _, status := range snapshot.ContainerStatuses(pod) {
		c := e.container(pod, status.Name)
		if found := cmp.Or(c.diagnosePull(), c.diagnoseStart(), c.diagnoseCrash(), c.diagnoseReadiness()); found != nil {
			findings = append(findings, *found)
		}
	}
	if len(findings) == 0 && e.isSlowToSetUp(pod) {
		return []finding.Finding{{Suspect: pod}} // Only its events can say whether that is a problem.
	}
	return findings
}

func (e examiner) unschedulable(message string) finding.Finding {
	problem := berthv1.Problem{Reason: reason.Unschedulable, Message: refusal.Shorten(message)}
	if strings.Contains(message, unboundClaims) || strings.Contains(message, `persistentvolumeclaim "`) {
		problem.Reason, problem.Hint = reason.VolumePending, "Check that the claims which volumes and storage name exist, and that the cluster can give each a volume."
		return finding.Finding{Problem: problem}
	}
	var remedies []string
	for _, resource := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if strings.Contains(message, "Insufficient "+string(resource)) {
			remedies = append(remedies, e.lowerRequest(resource))
		}
	}
	if len(remedies) == 0 {
		remedies = []string{"check nodeSelector, tolerations, resources.requests and the zone of any storage"}
	}
	problem.Hint = "Unless a node is on its way, " + strings.Join(remedies, ", and ") + "."
	return finding.Finding{Problem: problem}
}

// lowerRequest points at the container that asks for the most of a resource.
func (e examiner) lowerRequest(resource corev1.ResourceName) string {
	// A limit is also the request, unless there is one.
	asks := func(c corev1.Container) (string, corev1.ResourceList) {
		if _, ok := c.Resources.Requests[resource]; ok {
			return "requests", c.Resources.Requests
		}
		return "limits", c.Resources.Limits
	}
	largest := slices.MaxFunc(slices.Concat(e.template.Containers, e.template.InitContainers), func(a, b corev1.Container) int {
		_, ofA := asks(a)
		_, ofB := asks(b)
		return new(ofA[resource]).Cmp(ofB[resource])
	})
	field, amounts := asks(largest)
	prefix, inSpec := render.ContainerPath(e.app, largest.Name)
	if amount := amounts[resource]; inSpec && !amount.IsZero() {
		return fmt.Sprintf("lower %sresources.%s.%s, now %s", prefix, field, resource, &amount)
	}
	return fmt.Sprintf("set a lower resources.requests.%s", resource)
}

// isSlowToSetUp reports whether a node has had a pod for a while without giving it
// its volumes and its network.
func (e examiner) isSlowToSetUp(pod *corev1.Pod) bool {
	const usual = 10 * time.Second
	return pod.Status.StartTime != nil && e.now.Sub(pod.Status.StartTime.Time) > usual &&
		slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReadyToStartContainers && c.Status == corev1.ConditionFalse
		})
}

// consult improves on a finding with the kubelet's events about its pod. It
// returns nil if there turns out to be no problem.
func (e examiner) consult(f finding.Finding, events snapshot.Events) *finding.Finding {
	switch c := e.container(f.Suspect, f.Container); f.Reason {
	case reason.CrashLoop:
		return cmp.Or(c.diagnoseProbeKill(events), &f)
	case reason.ProbeFailing:
		return c.explainReadiness(events)
	default:
		return diagnoseSetUp(events)
	}
}

func diagnoseSetUp(events snapshot.Events) *finding.Finding {
	event := events.Latest(func(event *corev1.Event) bool {
		return slices.Contains([]string{"FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"}, event.Reason)
	})
	if event == nil || missingConfig.MatchString(event.Message) {
		return nil
	}
	problem := berthv1.Problem{
		Reason: reason.VolumePending, Message: refusal.Shorten(event.Message),
		Hint: "Check volumes and storage. A disk that another node still holds is usually released within minutes.",
	}
	if event.Reason == "FailedCreatePodSandBox" {
		problem.Reason, problem.Hint = reason.StartFailed, "The node cannot set up the pod. If this lasts, ask the cluster's operators."
	}
	return &finding.Finding{Problem: problem}
}
