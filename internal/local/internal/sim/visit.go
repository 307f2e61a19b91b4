package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// horizon is further off than anything that is really going to happen.
const horizon = never / 2

// visit is one look at a pod, which brings its status up to date. It calls nobody and reads no clock.
type visit struct {
	pod *corev1.Pod
	// now is in whole seconds, as the times in a pod's status are.
	now      time.Time
	registry *Registry
	inTheWay obstacles

	occurrences []occurrence
	// next is when the pod needs another visit, even if it has not changed. Zero means never.
	next time.Time
}

func (v *visit) advance() {
	status := &v.pod.Status
	status.ObservedGeneration = v.pod.Generation
	mayStart := v.inTheWay.mountError == ""
	if !mayStart {
		v.happened(status.StartTime.Time, "", corev1.EventTypeWarning, "FailedMount", v.inTheWay.mountError)
	}
	inits, mains := v.containers()
	for _, c := range slices.Concat(inits, mains) {
		// A sidecar that fails later does not hold up what has already started.
		if mayStart || !neverRan(*c.status) {
			c.step()
		}
		mayStart = mayStart && (c.role == roleMain || c.letsNextStart())
	}

	if status.Phase = phase(inits, mains); finished(status.Phase) {
		for _, sidecar := range inits {
			if sidecar.status.State.Running != nil {
				sidecar.end(completed)
			}
		}
	}
	v.keepDeadline(slices.Concat(inits, mains))
	reportConditions(v.pod)
}

// containers pairs each spec with its status, which begins as waiting for its turn.
func (v *visit) containers() (inits, mains []container) {
	spec, status := &v.pod.Spec, &v.pod.Status
	held := "ContainerCreating"
	if len(spec.InitContainers) > 0 {
		held = "PodInitializing"
	}
	pair := func(specs []corev1.Container, statuses *[]corev1.ContainerStatus, roleOf func(corev1.Container) role) (paired []container) {
		fresh := len(*statuses) != len(specs)
		if fresh {
			*statuses = make([]corev1.ContainerStatus, len(specs))
		}
		for i, spec := range specs {
			c := container{visit: v, spec: spec, status: &(*statuses)[i], role: roleOf(spec)}
			if fresh {
				c.status.Name, c.status.Image, c.status.Started = spec.Name, spec.Image, new(false)
				c.wait(held, "")
			}
			paired = append(paired, c)
		}
		return paired
	}
	return pair(spec.InitContainers, &status.InitContainerStatuses, initRole),
		pair(spec.Containers, &status.ContainerStatuses, func(corev1.Container) role { return roleMain })
}

// reached tells whether a time has come. If it has not, the pod is visited again when it does.
func (v *visit) reached(t time.Time) bool {
	v.lookAgainAt(t)
	return !t.After(v.now)
}

func (v *visit) lookAgainAt(t time.Time) {
	if wait := t.Sub(v.now); 0 < wait && wait < horizon && (v.next.IsZero() || t.Before(v.next)) {
		v.next = t
	}
}

func phase(inits, mains []container) corev1.PodPhase {
	failedForGood := func(c container) bool { return c.over() && failed(*c.status) }
	switch {
	case slices.ContainsFunc(inits, failedForGood):
		return corev1.PodFailed
	case slices.ContainsFunc(mains, func(c container) bool { return neverRan(*c.status) }):
		return corev1.PodPending
	case slices.ContainsFunc(mains, func(c container) bool { return !c.over() }):
		return corev1.PodRunning
	case slices.ContainsFunc(mains, failedForGood):
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

func finished(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

func failed(c corev1.ContainerStatus) bool {
	return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0
}

func neverRan(c corev1.ContainerStatus) bool { return c.ContainerID == "" }
