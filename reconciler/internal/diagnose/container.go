package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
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

// soundRun is how long a container must run for the kubelet to forget its earlier restarts.
const soundRun = 10 * time.Minute

var (
	// missingImage matches how registries say that they have no such image.
	missingImage = regexp.MustCompile(`(?i)code = NotFound|: not found|manifest unknown|name unknown|repository does not exist`)
	// missingConfig matches how a kubelet says what checkConfig says sooner and better.
	missingConfig = regexp.MustCompile(`(secret|configmap) "[^"]+" not found|couldn't find key|references non-existent \w+ key`)
)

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
	c := container{examiner: e, pod: pod}
	c.path, c.inSpec = render.ContainerPath(e.app, name)
	for _, status := range snapshot.ContainerStatuses(pod) {
		if status.Name == name {
			c.status = status
		}
	}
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
	f := finding.New(name, "%s", message)
	f.Hint, f.Container = hint, c.status.Name
	return &f
}

func (c container) waiting() corev1.ContainerStateWaiting {
	return ptr.Deref(c.status.State.Waiting, corev1.ContainerStateWaiting{})
}

// lastExit returns nil if the container has never ended.
func (c container) lastExit() *corev1.ContainerStateTerminated {
	return cmp.Or(c.status.State.Terminated, c.status.LastTerminationState.Terminated)
}

// lastRun is zero if the container has never ended, or ended without starting.
func (c container) lastRun() time.Duration {
	if exit := c.lastExit(); exit != nil && exit.StartedAt.Unix() > 0 {
		return exit.FinishedAt.Sub(exit.StartedAt.Time)
	}
	return 0
}

// isOutOfRestarts does not hold the restarts before a sound run against a container.
func (c container) isOutOfRestarts() bool {
	return c.status.RestartCount >= restartPatience && c.lastRun() < soundRun
}

// uptime is zero unless the container is running.
func (c container) uptime() time.Duration {
	if running := c.status.State.Running; running != nil {
		return c.now.Sub(running.StartedAt.Time)
	}
	return 0
}

func (c container) diagnosePull() *finding.Finding {
	waiting := c.waiting()
	var fatal bool
	switch waiting.Reason {
	case "InvalidImageName", "ErrImageNeverPull":
		fatal = true
	case "ImagePullBackOff":
		fatal = missingImage.MatchString(waiting.Message)
	case "ErrImagePull", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed":
	default:
		return nil
	}
	f := c.found(reason.ImagePullFailed, cmp.Or(waiting.Message, waiting.Reason),
		fmt.Sprintf("Check %simage, now %s. A private registry also needs imagePullSecrets.", c.path, c.spec.Image))
	f.Fatal = fatal
	return f
}

// diagnoseStart covers a container whose process never ran.
func (c container) diagnoseStart() *finding.Finding {
	waiting, exit := c.waiting(), c.lastExit()
	cause := cmp.Or(waiting.Message, waiting.Reason)
	switch {
	case waiting.Reason == "CreateContainerConfigError" && missingConfig.MatchString(cause) && c.spec.Name != "":
		return nil
	case strings.HasSuffix(waiting.Reason, "Error"):
	case exit != nil && exit.Reason == "StartError" && c.status.State.Running == nil:
		cause = exit.Message // It alternates with RunContainerError, and is the same fault.
	default:
		return nil
	}
	hint := fmt.Sprintf("Check %[1]scommand, %[1]sworkingDir, %[1]svolumeMounts and %[1]ssecurityContext against the image.", c.path)
	asRoot := strings.Contains(cause, "container has runAsNonRoot")
	switch {
	case asRoot:
		hint = fmt.Sprintf("Set %ssecurityContext.runAsUser to a number other than 0, or use an image that does.", c.path)
	case waiting.Reason == "PostStartHookError":
		hint = fmt.Sprintf("Check %slifecycle.postStart.", c.path)
	}
	f := c.found(reason.StartFailed, fmt.Sprintf("Container %s cannot be started: %s", c.status.Name, cause), hint)
	return new(f.Retried().FatalIf(asRoot || c.isOutOfRestarts()))
}

// isLooping reports whether the container keeps ending. Restarts are counted for
// a pod's whole life, so a run that has clearly outlasted the last one ends a loop.
func (c container) isLooping() bool {
	if c.status.Ready || c.lastExit() == nil {
		return false
	}
	lastRun := min(c.lastRun(), soundRun)
	return c.waiting().Reason == "CrashLoopBackOff" || c.status.RestartCount >= 2 && c.uptime() < lastRun+time.Minute
}

func (c container) diagnoseCrash() (f *finding.Finding) {
	if !c.isLooping() {
		return nil
	}
	if exit := c.lastExit(); exit.Reason == "OOMKilled" {
		f = c.found(reason.OutOfMemory, fmt.Sprintf("Container %s was killed for running out of memory.", c.status.Name), c.memoryHint())
	} else {
		message := fmt.Sprintf("Container %s keeps exiting, last with code %d.", c.status.Name, exit.ExitCode)
		if exit.Message != "" {
			message += " Its last words: " + exit.Message
		}
		f = c.found(reason.CrashLoop, message, fmt.Sprintf("Check %[1]simage, %[1]scommand, %[1]sargs and %[1]senv.", c.path))
		if c.spec.LivenessProbe != nil || c.spec.StartupProbe != nil {
			f.Suspect = c.pod // A kill for a failed probe looks the same.
		}
	}
	f.Fatal = c.isOutOfRestarts()
	return f
}

func (c container) memoryHint() string {
	if limit := c.spec.Resources.Limits.Memory(); !limit.IsZero() {
		return fmt.Sprintf("Raise %sresources.limits.memory, now %s.", c.path, limit)
	}
	return fmt.Sprintf("Set %[1]sresources.requests.memory and %[1]sresources.limits.memory to what the container needs.", c.path)
}
