package sim

import (
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type role int

const (
	roleMain role = iota
	roleInit
	roleSidecar
)

func initRole(spec corev1.Container) role {
	if spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways {
		return roleSidecar
	}
	return roleInit
}

// exit is a way for a container to end.
type exit struct {
	code            int32
	reason, message string
}

var (
	completed   = exit{0, "Completed", ""}
	crashed     = exit{1, "Error", "simulated crash: the image tag is " + tagCrash}
	outOfMemory = exit{137, "OOMKilled", "simulated out-of-memory kill: the image tag is " + tagOOM}
)

// A kubelet's back-off starts at 10s and doubles with each restart after the first.
const crashRestarts, crashBackOff = 3, "40s"

// container builds the statuses that one container of a pod can have.
type container struct {
	pod   *corev1.Pod
	name  string
	image image
	role  role
}

func newContainer(pod *corev1.Pod, spec corev1.Container, role role) container {
	return container{pod: pod, name: spec.Name, image: parseImage(spec.Image), role: role}
}

// launched is the status once the kubelet has tried to run the container.
// It pulls the image before it reads the variables.
func (c container) launched(configError string) corev1.ContainerStatus {
	if c.image.tag == tagPullError {
		return c.waiting("ImagePullBackOff", c.image.notFoundMessage())
	}
	if configError != "" {
		return c.waiting("CreateContainerConfigError", configError)
	}
	switch c.image.tag {
	case tagCrash:
		return c.failing(crashed)
	case tagOOM:
		return c.failing(outOfMemory)
	case tagNeverReady:
		return c.running(false)
	}
	if c.role == roleInit || c.role == roleMain && belongsToJob(c.pod) {
		return c.exited(completed)
	}
	return c.running(true)
}

// held is the status while a volume or an earlier init container is in the way.
func (c container) held() corev1.ContainerStatus {
	if len(c.pod.Spec.InitContainers) == 0 {
		return c.waiting("ContainerCreating", "")
	}
	return c.waiting("PodInitializing", "")
}

// letsNextStart tells whether an init container is out of the way. A sidecar need only have started once.
func (c container) letsNextStart(status corev1.ContainerStatus) bool {
	if c.role == roleSidecar {
		return !neverRan(status)
	}
	return status.State.Terminated != nil && !failed(status)
}

func (c container) waiting(reason, message string) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name:    c.name,
		Image:   c.image.written,
		Started: new(false),
		State:   corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
	}
}

func (c container) running(ready bool) corev1.ContainerStatus {
	status := c.created()
	status.Ready, status.Started = ready, new(true)
	status.State.Running = &corev1.ContainerStateRunning{StartedAt: *c.pod.Status.StartTime}
	return status
}

func (c container) exited(how exit) corev1.ContainerStatus {
	status := c.created()
	status.Ready = c.role == roleInit && how == completed
	status.State.Terminated = &corev1.ContainerStateTerminated{
		ExitCode:    how.code,
		Reason:      how.reason,
		Message:     how.message,
		StartedAt:   *c.pod.Status.StartTime,
		FinishedAt:  *c.pod.Status.StartTime,
		ContainerID: status.ContainerID,
	}
	return status
}

func (c container) failing(how exit) corev1.ContainerStatus {
	status := c.exited(how)
	if c.pod.Spec.RestartPolicy == corev1.RestartPolicyNever && c.role != roleSidecar {
		return status
	}
	status.RestartCount = crashRestarts
	status.LastTerminationState = status.State
	status.State = c.waiting("CrashLoopBackOff", fmt.Sprintf(
		"back-off %s restarting failed container=%s pod=%s_%s(%s)",
		crashBackOff, c.name, c.pod.Name, c.pod.Namespace, c.pod.UID,
	)).State
	return status
}

// created has what is known of any container that the runtime has created.
func (c container) created() corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name:        c.name,
		Image:       c.image.resolved,
		ImageID:     c.image.id(),
		ContainerID: fmt.Sprintf("sim://%x", sha256.Sum256([]byte(string(c.pod.UID)+c.name))),
		Started:     new(false),
	}
}

func belongsToJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "Job"
}
