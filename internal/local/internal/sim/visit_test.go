package sim

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"
)

// life is what became of a pod with one container. Each line starts with the second in which it happened.
type life struct {
	states, events []string
	status         corev1.ContainerStatus
	// settled means that the pod needs no more visits.
	settled bool
}

// live visits a pod as the kubelet would, on a clock of its own. It takes the container's fields in YAML.
func live(t *testing.T, registry *Registry, fields string, length time.Duration) (l life) {
	t.Helper()
	pod := &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways}, Status: corev1.PodStatus{PodIP: "10.0.0.1"}}
	require.NoError(t, yaml.UnmarshalStrict([]byte("[{name: app, "+fields+"}]"), &pod.Spec.Containers))
	start, seen := time.Unix(1e9, 0), map[occurrence]bool{}
	admit(pod, start)
	for now := start; !l.settled && now.Sub(start) <= length; {
		before, v := pod.Status.DeepCopy(), visit{pod: pod, now: now, registry: registry}
		v.advance()
		l.status = pod.Status.ContainerStatuses[0]
		second := now.Sub(start) / time.Second
		for _, o := range v.occurrences {
			if !seen[o] {
				seen[o], l.events = true, append(l.events, fmt.Sprintf("%d %s: %s", second, o.reason, o.message))
			}
		}
		if equality.Semantic.DeepEqual(before, &pod.Status) {
			now, l.settled = v.next, v.next.IsZero()
		} else {
			l.states = append(l.states, fmt.Sprintf("%d %s", second, summarize(l.status)))
		}
	}
	return l
}

func summarize(status corev1.ContainerStatus) string {
	switch state := status.State; {
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return fmt.Sprint(state.Terminated.Reason, " ", state.Terminated.ExitCode)
	case status.Ready:
		return "ready"
	case *status.Started:
		return "unready"
	default:
		return "starting"
	}
}

const (
	listening = `, ports: [{name: http, containerPort: 80}], startupProbe: {tcpSocket: {port: http}, periodSeconds: 2, failureThreshold: 6}`
	alive     = `, livenessProbe: {httpGet: {path: /, port: 80}, periodSeconds: 2, failureThreshold: 2}`
)

func TestContainersGoThroughAKubeletsStates(t *testing.T) {
	for name, test := range map[string]struct {
		container      string
		states, events []string
	}{
		"a crash looks ready in between": {
			container: `image: a:sim-crash`,
			states:    []string{"0 ready", "1 Error 1", "1 ready", "2 Error 1", "2 CrashLoopBackOff", "3 ready", "4 Error 1", "4 CrashLoopBackOff", "6 ready"},
		},
		"unless a probe waits for it to listen": {
			container: `image: a:sim-oom` + listening,
			states:    []string{"0 starting", "1 OOMKilled 137", "1 starting"},
		},
		"a late crash comes back sooner": {
			container: `image: a:sim-crash-after-30s` + listening,
			states:    []string{"0 ready", "30 Error 1", "30 ready", "35 Error 1", "35 CrashLoopBackOff", "36 ready"},
		},
		"an argument stands in for the tag": {
			container: `image: a:1, args: [sim-oom-after-3s]`,
			states:    []string{"0 ready", "3 OOMKilled 137"},
		},
		"a slow listener": {
			container: `image: a:sim-listen-after-10s` + listening,
			states:    []string{"0 starting", "10 ready"},
			events:    []string{"8 Unhealthy: Startup probe failed: dial tcp 10.0.0.1:80: connect: connection refused"},
		},
		"a wrong port is killed after the allowance and the hook": {
			container: `image: a:sim-wrong-port, lifecycle: {preStop: {sleep: {seconds: 5}}}` + listening,
			states:    []string{"0 starting", "17 Completed 0", "17 starting"},
			events:    []string{"12 Killing: Container app failed startup probe, will be restarted"},
		},
		"a liveness probe kills cleanly": {
			container: `image: a:sim-unhealthy-after-20s` + listening + alive,
			states:    []string{"0 ready", "24 Completed 0", "24 ready", "33 Completed 0", "33 CrashLoopBackOff"},
			events: []string{
				"22 Unhealthy: Liveness probe failed: HTTP probe failed with statuscode: 500",
				"24 Killing: Container app failed liveness probe, will be restarted",
			},
		},
		"a readiness probe only takes the traffic away": {
			container: `image: a:sim-unhealthy-after-5s, readinessProbe: {exec: {command: [check]}, periodSeconds: 1, failureThreshold: 3}`,
			states:    []string{"0 ready", "8 unready"},
		},
		"a pull is tried again": {
			container: `image: a:sim-pull-error`,
			states:    []string{"0 ErrImagePull", "1 ImagePullBackOff", "4 ErrImagePull", "5 ImagePullBackOff", "8 ErrImagePull"},
			events: []string{`4 Pulling: Pulling image "a:sim-pull-error"`, `4 Failed: Failed to pull image "a:sim-pull-error": rpc error: code = NotFound desc = ` +
				`failed to pull and unpack image "docker.io/library/a:sim-pull-error": failed to resolve reference "docker.io/library/a:sim-pull-error": ` +
				`docker.io/library/a:sim-pull-error: not found`},
		},
		"a missing command never runs": {
			container: `image: a:sim-no-command`,
			states:    []string{"0 StartError 128", "0 StartError 128", "0 CrashLoopBackOff", "1 StartError 128"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := live(t, NewRegistry(), test.container, time.Minute)
			require.Equal(t, test.states, got.states[:min(len(got.states), len(test.states))])
			require.Subset(t, got.events, test.events)
		})
	}
}

func TestAHealthyPodCostsOneWrite(t *testing.T) {
	registry := NewRegistry()
	require.Len(t, live(t, registry, `image: a:1`, time.Hour).events, 2, "the first pod pulls the image")
	second := live(t, registry, `image: a:1`+listening+alive, time.Second)
	require.Equal(t, []string{"0 ready"}, second.states)
	require.Empty(t, second.events)
	require.True(t, second.settled)
}

func TestLastWordsMustBeAskedFor(t *testing.T) {
	for policy, want := range map[string]string{"File": "", "FallbackToLogsOnError": "starting up\nsimulated crash: the image tag is sim-crash\n"} {
		crashed := live(t, NewRegistry(), `image: a:sim-crash, terminationMessagePolicy: `+policy, time.Second)
		require.Equal(t, want, crashed.status.LastTerminationState.Terminated.Message)
	}
}

func TestAMovedTagChangesOnlyWhatIsPulledByTag(t *testing.T) {
	registry := NewRegistry()
	good, bad := registry.Digest("a:live"), registry.Digest("a:sim-crash")
	requireRuns := func(digest, container string) {
		t.Helper()
		got := live(t, registry, container, time.Second)
		require.Equal(t, "docker.io/library/a@"+digest, got.status.ImageID)
		require.Equal(t, digest == bad, slices.Contains(got.states, "1 Error 1"))
	}
	requireRuns(good, `image: a:live`)
	registry.MoveTag("a:live", "sim-crash")
	requireRuns(good, `image: a:live, imagePullPolicy: IfNotPresent`)
	requireRuns(bad, `image: a:live, imagePullPolicy: Always`)
	requireRuns(good, `imagePullPolicy: Always, image: a:live@`+good)
	requireRuns(bad, `image: a@`+bad)
}
