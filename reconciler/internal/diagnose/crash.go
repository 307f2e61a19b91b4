package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// diagnoseStart covers a container whose process never ran.
func (c container) diagnoseStart() *finding.Finding {
	waiting, exit := c.waiting(), snapshot.LastExit(c.status)
	cause := cmp.Or(waiting.Message, waiting.Reason)
	switch {
	case waiting.Reason == "PostStartHookError":
		return c.hookFailure()
	case waiting.Reason == "CreateContainerConfigError" && missingConfig.MatchString(cause):
		return c.diagnoseMissingConfig(cause)
	case strings.HasSuffix(waiting.Reason, "Error"):
	case exit != nil && exit.Reason == "StartError" && c.status.State.Running == nil:
		cause = exit.Message // It alternates with RunContainerError, and is the same fault.
	default:
		return nil
	}
	hint := fmt.Sprintf("Check %[1]scommand, %[1]sworkingDir, %[1]svolumeMounts and %[1]ssecurityContext against the image.", c.path)
	asRoot := strings.Contains(cause, "container has runAsNonRoot")
	if asRoot {
		hint = fmt.Sprintf("Set %ssecurityContext.runAsUser to a number other than 0, or use an image that does.", c.path)
	}
	f := c.found(reason.StartFailed, fmt.Sprintf("%s, so container %s cannot start.", refusal.Cause(cause), c.status.Name), hint)
	return new(f.Retried().FatalIf(asRoot || c.isOutOfRestarts()))
}

// hookFailure leaves out the hook's command, which often holds credentials.
func (c container) hookFailure() *finding.Finding {
	f := c.found(reason.StartFailed, fmt.Sprintf("The postStart hook of container %s fails, so the container is stopped.", c.status.Name),
		fmt.Sprintf("Check %slifecycle.postStart.", c.path))
	return new(f.Retried().FatalIf(c.isOutOfRestarts()))
}

func (c container) diagnoseCrash() (f *finding.Finding) {
	if !snapshot.KeepsRestarting(c.status, c.now) {
		return nil
	}
	hint := fmt.Sprintf("Check %[1]simage, %[1]scommand, %[1]sargs and %[1]senv.", c.path)
	switch exit := snapshot.LastExit(c.status); {
	case exit == nil:
		f = cmp.Or(c.lastProblem(reason.CrashLoop, reason.OutOfMemory, reason.ProbeFailing, reason.StartFailed),
			c.found(reason.CrashLoop, fmt.Sprintf("Container %s keeps exiting.", c.status.Name), hint))
	// A runtime sometimes misses that a SIGKILL was for memory.
	case exit.Reason == "OOMKilled" || exit.ExitCode == exitKilled && c.lastProblem(reason.OutOfMemory) != nil:
		f = c.found(reason.OutOfMemory, fmt.Sprintf("Container %s was killed for running out of memory.", c.status.Name), c.memoryHint())
	default:
		f = c.found(reason.CrashLoop, fmt.Sprintf("Container %s keeps exiting, last with code %d.", c.status.Name, exit.ExitCode), hint)
		if c.canBeKilled() {
			f.Suspect = c.pod
		}
	}
	f.Pod, f.Fatal = c.pod.Name, c.isOutOfRestarts()
	return f
}

// The exit codes of a process that SIGKILL or SIGTERM has ended.
const exitKilled, exitTerminated = 137, 143

// canBeKilled reports whether the kubelet may stop the container, which then looks like a crash.
func (c container) canBeKilled() bool {
	return c.spec.LivenessProbe != nil || c.spec.StartupProbe != nil && !render.IsListenCheck(c.spec.StartupProbe) ||
		ptr.Deref(c.spec.Lifecycle, corev1.Lifecycle{}).PostStart != nil
}

// explainCrash blames a probe or a hook if it was the kubelet that ended the container.
func (c container) explainCrash(crash finding.Finding, events snapshot.Events) *finding.Finding {
	// A kubelet drops events when there are many. So earlier evidence counts too, if the exit is that of a process that was told to stop.
	exit := snapshot.LastExit(c.status)
	wasStopped := exit.ExitCode == 0 || exit.ExitCode == exitKilled || exit.ExitCode == exitTerminated
	kill := events.Latest(func(event *corev1.Event) bool {
		isKill := event.Reason == "FailedPostStartHook" || c.liveness().killed(event) || c.startup().killed(event)
		return isKill && c.isSubjectOf(event) && (wasStopped || !event.LastTimestamp.Before(&exit.StartedAt))
	})
	f := &crash
	switch {
	case kill == nil && wasStopped:
		f = cmp.Or(c.lastProblem(reason.ProbeFailing, reason.StartFailed), f)
	case kill == nil:
	case c.liveness().killed(kill):
		f = c.probeKill(c.liveness(), events)
	case c.startup().killed(kill):
		f = c.probeKill(c.startup(), events)
	default:
		f = c.hookFailure()
	}
	f.Pod, f.Fatal = crash.Pod, crash.Fatal
	return f
}

func (c container) memoryHint() string {
	if limit := c.spec.Resources.Limits.Memory(); !limit.IsZero() {
		return fmt.Sprintf("Raise %sresources.limits.memory, now %s.", c.path, limit)
	}
	return fmt.Sprintf("Set %[1]sresources.requests.memory and %[1]sresources.limits.memory to what the container needs.", c.path)
}
