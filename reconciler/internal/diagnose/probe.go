package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// probe is one of a container's three. Its spec is nil if the template lacks it.
type probe struct {
	// kind is as the kubelet's events spell it.
	kind string
	spec *corev1.Probe
}

func (p probe) field() string { return strings.ToLower(p.kind) + "Probe" }

// allowance is how long a container may take to pass, by the probe's own numbers.
func (p probe) allowance() time.Duration {
	spec := ptr.Deref(p.spec, corev1.Probe{})
	return seconds(spec.InitialDelaySeconds) + seconds(cmp.Or(spec.PeriodSeconds, 10))*time.Duration(cmp.Or(spec.FailureThreshold, 3))
}

// String leaves out a command and headers, which often hold credentials.
func (p probe) String() string {
	switch spec := ptr.Deref(p.spec, corev1.Probe{}); {
	case spec.HTTPGet != nil:
		return fmt.Sprintf("%s (GET %s on port %s)", p.field(), cmp.Or(spec.HTTPGet.Path, "/"), &spec.HTTPGet.Port)
	case spec.TCPSocket != nil:
		return fmt.Sprintf("%s (TCP on port %s)", p.field(), &spec.TCPSocket.Port)
	case spec.GRPC != nil:
		return fmt.Sprintf("%s (gRPC on port %d)", p.field(), spec.GRPC.Port)
	case spec.Exec != nil:
		return p.field() + " (a command)"
	default:
		return p.field()
	}
}

func (c container) readiness() probe { return probe{"Readiness", c.spec.ReadinessProbe} }
func (c container) liveness() probe  { return probe{"Liveness", c.spec.LivenessProbe} }
func (c container) startup() probe   { return probe{"Startup", c.spec.StartupProbe} }

// diagnoseReadiness covers a container that runs and gets no traffic. One that has
// yet to pass its startup probe is left to the kubelet, which kills it in time.
func (c container) diagnoseReadiness() *finding.Finding {
	runsToCompletion := c.spec.RestartPolicy == nil &&
		slices.ContainsFunc(c.pod.Status.InitContainerStatuses, func(init corev1.ContainerStatus) bool { return init.Name == c.status.Name })
	if c.status.Ready || !ptr.Deref(c.status.Started, false) || runsToCompletion || c.uptime() <= c.readiness().allowance() {
		return nil
	}
	f := c.found(reason.ProbeFailing, "", "")
	f.Suspect = c.pod
	return f
}

func (c container) explainReadiness(events snapshot.Events) *finding.Finding {
	readiness := c.readiness()
	output := c.probeOutput(readiness, events)
	// Readiness is tried only once startup has passed, and no status says when that was.
	if output == "" && c.spec.StartupProbe != nil && c.uptime() <= c.startup().allowance()+readiness.allowance() {
		return nil
	}
	return c.found(reason.ProbeFailing,
		fmt.Sprintf("Container %s runs, but does not pass its %s.%s", c.status.Name, readiness, output), c.probeHint(readiness))
}

func (p probe) killed(event *corev1.Event) bool {
	return event.Reason == "Killing" && strings.Contains(event.Message, "failed "+strings.ToLower(p.kind)+" probe")
}

func (c container) probeKill(p probe, events snapshot.Events) *finding.Finding {
	return c.found(reason.ProbeFailing,
		fmt.Sprintf("Container %s keeps being restarted, as it does not pass its %s.%s", c.status.Name, p, c.probeOutput(p, events)),
		c.probeHint(p))
}

// How long a container may take to listen before that is shown, and before it fails the rollout.
const listenNotice, listenPatience = 15 * time.Second, 4 * time.Minute

// diagnoseListening covers a container that has yet to pass Berth's own check of its port.
func (c container) diagnoseListening() *finding.Finding {
	deadline := seconds(ptr.Deref(c.app.Spec.Rollout, berthv1.Rollout{}).DeadlineSeconds)
	if !render.IsListenCheck(c.spec.StartupProbe) || ptr.Deref(c.status.Started, false) || c.uptime() <= min(listenNotice, cmp.Or(deadline, listenPatience)/2) {
		return nil
	}
	port := c.spec.StartupProbe.TCPSocket.Port.IntVal
	f := c.found(reason.NotListening, fmt.Sprintf("Nothing accepts connections on port %d, although container %s is running.", port, c.status.Name), fmt.Sprintf(
		"Have the app listen on port %d on all addresses, not only on 127.0.0.1, or correct ports. If it is only slow to start, set rollout.deadlineSeconds.", port))
	return new(f.FatalIf(deadline == 0 && c.uptime() > listenPatience))
}

// probeOutput returns the kubelet's last words on a probe, to append to a message.
func (c container) probeOutput(p probe, events snapshot.Events) string {
	if event := c.latest(events, "Unhealthy", p.kind+" probe"); event != nil {
		return " " + strings.TrimSpace(event.Message)
	}
	return ""
}

func (c container) probeHint(p probe) string {
	return fmt.Sprintf("Check that %[1]s%[2]s asks what the app answers. If it is only slow to start, raise %[1]s%[2]s.failureThreshold; the probe now allows %[3]s.",
		c.path, p.field(), p.allowance())
}
