package sim

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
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
	killed      = exit{137, "Error", ""}
	notStarted  = exit{128, "StartError", `exec: "simulated": executable file not found in $PATH`}
)

// A kubelet's back-off starts at 10s and doubles with each restart after the first.
const crashRestarts, crashBackOff = 3, "40s"

// container builds the statuses that one container of a pod can have.
type container struct {
	pod   *corev1.Pod
	spec  corev1.Container
	image image
	role  role
}

func newContainer(pod *corev1.Pod, spec corev1.Container, role role) container {
	return container{pod: pod, spec: spec, image: parseImage(spec.Image), role: role}
}

// launched is the status once the kubelet has tried to run the container.
// It pulls the image before it reads the variables.
func (c container) launched(configError string) corev1.ContainerStatus {
	if c.image.tag == tagPullError {
		return c.waiting("ImagePullBackOff", c.image.notFoundMessage())
	}
	if c.image.tag == tagRegistryDown {
		return c.waiting("ImagePullBackOff", c.image.unavailableMessage())
	}
	if c.image.tag == tagRoot && c.refusesRoot() {
		configError = fmt.Sprintf("container has runAsNonRoot and image will run as root (pod: %q, container: %s)", describe(c.pod), c.spec.Name)
	}
	if configError != "" {
		return c.waiting("CreateContainerConfigError", configError)
	}
	switch c.image.tag {
	case tagCrash:
		return c.failing(crashed)
	case tagOOM:
		return c.failing(outOfMemory)
	case tagNoCommand:
		return c.failing(notStarted)
	case tagNeverReady:
		return c.running(false)
	case tagUnhealthy:
		if c.failingProbe() != "" {
			return c.failing(killed)
		}
	}
	if c.role == roleInit || c.role == roleMain && belongsToJob(c.pod) {
		return c.exited(completed)
	}
	return c.running(true)
}

func (c container) refusesRoot() bool {
	own, pods := ptr.Deref(c.spec.SecurityContext, corev1.SecurityContext{}), ptr.Deref(c.pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	return ptr.Deref(cmp.Or(own.RunAsNonRoot, pods.RunAsNonRoot), false) && cmp.Or(own.RunAsUser, pods.RunAsUser) == nil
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
		Name:    c.spec.Name,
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
		"back-off %s restarting failed container=%s pod=%s", crashBackOff, c.spec.Name, describe(c.pod),
	)).State
	return status
}

// created has what is known of any container that the runtime has created.
func (c container) created() corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name:        c.spec.Name,
		Image:       c.image.resolved,
		ImageID:     c.image.id(),
		ContainerID: fmt.Sprintf("sim://%x", sha256.Sum256([]byte(string(c.pod.UID)+c.spec.Name))),
		Started:     new(false),
	}
}

// describe names a pod as a kubelet's messages do.
func describe(pod *corev1.Pod) string {
	return fmt.Sprintf("%s_%s(%s)", pod.Name, pod.Namespace, pod.UID)
}

func belongsToJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "Job"
}
