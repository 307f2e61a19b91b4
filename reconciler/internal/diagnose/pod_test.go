package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// These cover the states that a kubelet passes through and the simulated nodes
// skip, and those that take minutes to reach.

func ago(d time.Duration) metav1.Time { return metav1.NewTime(time.Now().Add(-d)) }

func waitingFor(reason, message string) corev1.ContainerStatus {
	return corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}}
}

func runningFor(d time.Duration) corev1.ContainerStatus {
	return corev1.ContainerStatus{Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(d)}}}
}

func restarted(status corev1.ContainerStatus, times, code int32) corev1.ContainerStatus {
	status.RestartCount = times
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: code, StartedAt: ago(time.Minute), FinishedAt: ago(time.Minute)}
	return status
}

func afterASoundRun(status corev1.ContainerStatus) corev1.ContainerStatus {
	status.LastTerminationState.Terminated.StartedAt = ago(time.Hour)
	return status
}

func kubeletEvent(reason, message string, age time.Duration) snapshot.Events {
	return snapshot.Events{{Reason: reason, Message: message, LastTimestamp: ago(age), InvolvedObject: corev1.ObjectReference{FieldPath: "spec.containers{web}"}}}
}

// newExaminer is for an app of one container, which uses the Secrets db and tls.
func newExaminer(spec corev1.Container) examiner {
	spec.Name = "web"
	return examiner{
		app:      &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{Name: "web"}},
		template: &corev1.PodSpec{Containers: []corev1.Container{spec}}, now: time.Now(),
		configs: map[child.Key]*snapshot.Config{{Kind: "Secret", Name: "db"}: nil, {Kind: "Secret", Name: "tls"}: nil},
	}
}

// examine returns what is wrong with an hour-old pod of one container.
func examine(spec corev1.Container, status corev1.ContainerStatus, events snapshot.Events, conditions ...corev1.PodCondition) finding.Finding {
	return newExaminer(spec).examine(status, events, conditions...)
}

func (e examiner) examine(status corev1.ContainerStatus, events snapshot.Events, conditions ...corev1.PodCondition) finding.Finding {
	status.Name = "web"
	pod := &corev1.Pod{Status: corev1.PodStatus{StartTime: new(ago(time.Hour)), Conditions: conditions, ContainerStatuses: []corev1.ContainerStatus{status}}}
	for _, f := range e.diagnosePod(pod) {
		if f.Suspect == nil {
			return f
		}
		if better := e.consult(f, events); better != nil {
			return *better
		}
	}
	return finding.Finding{}
}

func withoutLastExit(status corev1.ContainerStatus) corev1.ContainerStatus {
	status.LastTerminationState = corev1.ContainerState{}
	return status
}

func ready(status corev1.ContainerStatus) corev1.ContainerStatus {
	status.Ready = true
	return status
}

func TestARolloutIsPatientOnlyWithWhatOftenPasses(t *testing.T) {
	backingOff := waitingFor("CrashLoopBackOff", "")
	for name, c := range map[string]struct {
		status       corev1.ContainerStatus
		reason       string
		first, later bool // Whether it is fatal when first seen, and three minutes on.
	}{
		"starting":                       {waitingFor("ContainerCreating", ""), "", false, false},
		"one failed pull":                {waitingFor("ErrImagePull", "i/o timeout"), "IMAGE_PULL_FAILED", false, true},
		"a registry that is down":        {waitingFor("ImagePullBackOff", "503 Service Unavailable"), "IMAGE_PULL_FAILED", false, true},
		"no such tag":                    {waitingFor("ImagePullBackOff", "manifest unknown"), "IMAGE_PULL_FAILED", true, true},
		"one restart":                    {restarted(runningFor(time.Second), 1, 1), "", false, false},
		"backing off":                    {restarted(backingOff, 1, 1), "CRASH_LOOP", false, false},
		"a loop":                         {restarted(backingOff, 3, 1), "CRASH_LOOP", true, true},
		"a loop, between crashes":        {restarted(runningFor(time.Second), 3, 1), "CRASH_LOOP", true, true},
		"one crash in an old pod":        {afterASoundRun(restarted(runningFor(time.Second), 4, 1)), "", false, false},
		"a loop whose last exit is lost": {withoutLastExit(restarted(runningFor(time.Second), 3, 1)), "CRASH_LOOP", true, true},
		"ready between crashes":          {ready(restarted(runningFor(time.Second), 3, 1)), "CRASH_LOOP", true, true},
		"ready again after a loop":       {ready(restarted(runningFor(2*time.Minute), 9, 1)), "", false, false},
		"unready long after a loop":      {restarted(runningFor(time.Hour), 9, 1), "PROBE_FAILING", false, false},
		"a runtime's error":              {waitingFor("CreateContainerError", "context deadline exceeded"), "START_FAILED", false, true},
		"no such command":                {restarted(waitingFor("RunContainerError", "no such file"), 3, 128), "START_FAILED", true, true},
		"a Secret, told elsewhere":       {waitingFor("CreateContainerConfigError", `secret "db" not found`), "", false, false},
	} {
		found := []finding.Finding{examine(corev1.Container{}, c.status, nil)}
		assert.Equal(t, c.reason, found[0].Reason, name)
		faults := judge(found, nil, time.Now())
		assert.Equal(t, c.first, found[0].Fatal, name)
		judge(found, faults, time.Now().Add(3*time.Minute))
		assert.Equal(t, c.later, found[0].Fatal, name)
	}
}

func TestARetryIsNoRecoveryButAFaultThatEndsIsForgotten(t *testing.T) {
	faults := judge([]finding.Finding{examine(corev1.Container{}, waitingFor("ImagePullBackOff", "manifest unknown"), nil)}, nil, time.Now())
	retry := []finding.Finding{examine(corev1.Container{}, waitingFor("ErrImagePull", "manifest unknown"), nil)}
	faults = judge(retry, faults, time.Now())
	require.True(t, retry[0].Fatal)
	require.Empty(t, judge(nil, faults, time.Now()))
}

func TestAProbeIsBlamedOnlyOnEvidence(t *testing.T) {
	slow := &corev1.Probe{InitialDelaySeconds: 60, PeriodSeconds: 10, FailureThreshold: 6}
	starting, backingOff := runningFor(time.Hour), waitingFor("CrashLoopBackOff", "")
	starting.Started = new(false)
	const killing = "Container web failed liveness probe, will be restarted"
	afterStartup, live := corev1.Container{StartupProbe: slow, ReadinessProbe: new(corev1.Probe)}, corev1.Container{LivenessProbe: slow}
	for name, c := range map[string]struct {
		spec   corev1.Container
		status corev1.ContainerStatus
		events snapshot.Events
		reason string
	}{
		"inside its allowance":           {corev1.Container{ReadinessProbe: slow}, runningFor(110 * time.Second), nil, ""},
		"past it":                        {corev1.Container{ReadinessProbe: slow}, runningFor(130 * time.Second), nil, "PROBE_FAILING"},
		"still starting":                 {afterStartup, starting, nil, ""},
		"perhaps just started":           {afterStartup, runningFor(time.Minute), nil, ""},
		"started and refused":            {afterStartup, runningFor(time.Minute), kubeletEvent("Unhealthy", "Readiness probe failed: x", 0), "PROBE_FAILING"},
		"a crash beside a probe":         {live, restarted(backingOff, 3, 1), kubeletEvent("Unhealthy", "Liveness probe failed: x", 0), "CRASH_LOOP"},
		"a kill, handled gracefully":     {live, restarted(backingOff, 3, 0), kubeletEvent("Killing", killing, 0), "PROBE_FAILING"},
		"a kill with no new event":       {live, restarted(backingOff, 3, 137), kubeletEvent("Killing", killing, time.Hour), "PROBE_FAILING"},
		"a clean exit with no new event": {live, restarted(backingOff, 3, 0), kubeletEvent("Killing", killing, time.Hour), "PROBE_FAILING"},
		"a crash after an old kill":      {live, restarted(backingOff, 3, 1), kubeletEvent("Killing", killing, time.Hour), "CRASH_LOOP"},
	} {
		assert.Equal(t, c.reason, examine(c.spec, c.status, c.events).Reason, name)
	}
}

func TestAPodThatItsNodeCannotSetUpIsExplainedByItsEvents(t *testing.T) {
	noSandbox := corev1.PodCondition{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionFalse}
	for _, c := range []struct{ event, message, reason string }{
		{"FailedAttachVolume", "Multi-Attach error for volume", "VOLUME_PENDING"},
		{"FailedCreatePodSandBox", "no IP addresses available", "START_FAILED"},
		{"FailedMount", `MountVolume.SetUp failed for volume "tls" : secret "tls" not found`, ""},
		{"FailedMount", `MountVolume.SetUp failed for volume "istiod-ca-cert" : configmap "istio-ca-root-cert" not found`, "MISSING_CONFIG_MAP"},
		{"FailedMount", `MountVolume.SetUp failed for volume "kube-api-access-x" : object "dev"/"kube-root-ca.crt" not registered`, "START_FAILED"},
		{"Scheduled", "Successfully assigned", ""},
	} {
		found := examine(corev1.Container{}, waitingFor("ContainerCreating", ""), kubeletEvent(c.event, c.message, 0), noSandbox)
		assert.Equal(t, c.reason, found.Reason, c.event)
	}
}

func TestAMountThatFailedOnceIsNotBlamedForALongPull(t *testing.T) {
	noSandbox := corev1.PodCondition{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionFalse}
	events := slices.Concat(kubeletEvent("FailedMount", "failed to sync configmap cache", time.Minute), kubeletEvent("Pulling", "", time.Second))
	require.Empty(t, examine(corev1.Container{}, waitingFor("ContainerCreating", ""), events, noSandbox).Reason)
}

func TestAFailingHookIsNamedInEachStateOfItsLoop(t *testing.T) {
	hooked := corev1.Container{Lifecycle: &corev1.Lifecycle{PostStart: new(corev1.LifecycleHandler)}}
	for _, state := range []string{"PostStartHookError", "CrashLoopBackOff"} {
		found := examine(hooked, restarted(waitingFor(state, "Exec lifecycle hook ([login hunter2])"), 3, 137), kubeletEvent("FailedPostStartHook", "PostStartHook failed", 0))
		assert.Equal(t, berthv1.Problem{
			Reason: "START_FAILED", Container: "web", Hint: "Check lifecycle.postStart.",
			Message: "The postStart hook of container web fails, so the container is stopped.",
		}, found.Problem, state)
	}
}

func TestAProblemKeepsItsReasonWhenTheEvidenceFades(t *testing.T) {
	for known, c := range map[string]struct {
		code int32
		want string
	}{
		"PROBE_FAILING": {0, "PROBE_FAILING"}, "OUT_OF_MEMORY": {137, "OUT_OF_MEMORY"}, "START_FAILED": {1, "CRASH_LOOP"},
	} {
		exam := newExaminer(corev1.Container{LivenessProbe: new(corev1.Probe)})
		exam.known = []berthv1.Problem{{Reason: known, Container: "web"}}
		assert.Equal(t, c.want, exam.examine(restarted(waitingFor("CrashLoopBackOff", ""), 5, c.code), nil).Reason, known)
	}
}

func TestAPortThatStaysClosedIsNamedAndFailsInTheEnd(t *testing.T) {
	check := corev1.Container{StartupProbe: &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(8080)}}, FailureThreshold: 3600,
	}}
	for name, c := range map[string]struct {
		uptime   time.Duration
		deadline int32
		reason   string
		fatal    bool
	}{
		"a slow start":          {12 * time.Second, 0, "", false},
		"a slower one":          {time.Minute, 0, "NOT_LISTENING", false},
		"never":                 {5 * time.Minute, 0, "NOT_LISTENING", true},
		"with a later deadline": {5 * time.Minute, 900, "NOT_LISTENING", false},
		"with an earlier one":   {4 * time.Second, 5, "NOT_LISTENING", false},
	} {
		exam, status := newExaminer(check), runningFor(c.uptime)
		exam.app.Spec.Rollout, status.Started = &berthv1.Rollout{DeadlineSeconds: c.deadline}, new(false)
		found := exam.examine(status, nil)
		assert.Equal(t, []any{c.reason, c.fatal}, []any{found.Reason, found.Fatal}, name)
		assert.Equal(t, c.reason != "", strings.Contains(found.Message, "port 8080"), name)
	}
}
