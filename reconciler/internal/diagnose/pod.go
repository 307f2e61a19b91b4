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
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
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
	// configs are those of the snapshot.
	configs map[child.Key]*snapshot.Config
	// known and faults are what was wrong earlier in this rollout.
	known  []berthv1.Problem
	faults []berthv1.Fault
}

// lacks reports whether the plan has found that a Secret or a ConfigMap does not exist.
func (e examiner) lacks(kind, name string) bool {
	config, isUsed := e.configs[child.Key{Kind: kind, Name: name}]
	return isUsed && config == nil
}

// since returns when a problem was first seen in this rollout.
func (e examiner) since(f finding.Finding) time.Time {
	return faultOf(f, e.faults, e.now).Since.Time
}

func (e examiner) diagnosePod(pod *corev1.Pod) (findings []finding.Finding) {
	// The containers of a pod that has ended say nothing of why it did.
	if snapshot.HasEnded(pod) {
		return nil
	}
	if why := snapshot.Unschedulable(pod); why != "" {
		findings = append(findings, e.unschedulable(why))
	}
	for _, status := range snapshot.ContainerStatuses(pod) {
		c := e.container(pod, status.Name)
		if found := cmp.Or(c.diagnosePull(), c.diagnoseStart(), c.diagnoseCrash(), c.diagnoseListening(), c.diagnoseReadiness()); found != nil {
			findings = append(findings, *found)
		}
	}
	if len(findings) == 0 && e.isSlowToSetUp(pod) {
		return []finding.Finding{{Suspect: pod}} // Only its events can say whether that is a problem.
	}
	return findings
}

func (e examiner) unschedulable(message string) finding.Finding {
	if strings.Contains(message, unboundClaims) || strings.Contains(message, `persistentvolumeclaim "`) {
		return finding.New(reason.VolumePending, "%s", message)
	}
	f := finding.New(reason.Unschedulable, "%s", message)
	var remedies []string
	for _, resource := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if strings.Contains(message, "Insufficient "+string(resource)) {
			remedies = append(remedies, e.lowerRequest(resource))
		}
	}
	if len(remedies) == 0 {
		return f
	}
	return f.WithHint("Unless a node is on its way, %s.", strings.Join(remedies, ", and "))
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

// consult improves on a finding with the kubelet's events about its pod. It
// returns nil if there turns out to be no problem.
func (e examiner) consult(f finding.Finding, events snapshot.Events) *finding.Finding {
	switch c := e.container(f.Suspect, f.Container); f.Reason {
	case reason.CrashLoop:
		return c.explainCrash(f, events)
	case reason.ImagePullFailed:
		return c.explainPull(events)
	case reason.ProbeFailing:
		return c.explainReadiness(events)
	default:
		return e.explainSetUp(events)
	}
}
