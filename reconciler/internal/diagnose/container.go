package diagnose

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// restartPatience is how many restarts fail a rollout.
const restartPatience = 3

// container is one container of one pod, under examination.
type container struct {
	examiner
	pod    *corev1.Pod
	status corev1.ContainerStatus
	// spec has no name if admission added the container to the pod.
	spec corev1.Container
	// path goes before the name of a field in a hint, as in sidecars[0].image.
	path   string
	inSpec bool
}

func (e examiner) container(pod *corev1.Pod, name string) container {
	c := container{examiner: e, pod: pod, status: snapshot.Container(pod, name)}
	c.path, c.inSpec = render.ContainerPath(e.app, name)
	for _, spec := range slices.Concat(e.template.InitContainers, e.template.Containers) {
		if spec.Name == name {
			c.spec = spec
		}
	}
	return c
}

// found makes a finding. Only its message may quote the container or the kubelet.
func (c container) found(name reason.Reason, message, hint string) *finding.Finding {
	if !c.inSpec {
		hint = "This container comes from podPatch or the cluster's admission. Change podPatch, or ask the cluster's operators."
	}
	return new(finding.New(name, "%s", message).WithHint("%s", hint).In(c.status.Name))
}

func (c container) waiting() corev1.ContainerStateWaiting {
	return ptr.Deref(c.status.State.Waiting, corev1.ContainerStateWaiting{})
}

func (c container) isOutOfRestarts() bool {
	return c.status.RestartCount >= restartPatience && snapshot.KeepsRestarting(c.status, c.now)
}

func (c container) uptime() time.Duration { return snapshot.Uptime(c.status, c.now) }

func (c container) isSubjectOf(event *corev1.Event) bool {
	return strings.HasSuffix(event.InvolvedObject.FieldPath, "{"+c.status.Name+"}")
}

// latest returns the container's last event with that reason, and with some words in its message, or nil.
func (c container) latest(events snapshot.Events, eventReason, words string) *corev1.Event {
	return events.Latest(func(event *corev1.Event) bool {
		return event.Reason == eventReason && c.isSubjectOf(event) && strings.Contains(event.Message, words)
	})
}

// lastProblem returns the container's problem from earlier in this rollout, if it had one of these reasons.
func (c container) lastProblem(reasons ...reason.Reason) *finding.Finding {
	for _, problem := range c.known {
		if problem.Container == c.status.Name && slices.Contains(reasons, problem.Reason) {
			return new(finding.New(problem.Reason, "%s", problem.Message).WithHint("%s", problem.Hint).In(problem.Container))
		}
	}
	return nil
}
