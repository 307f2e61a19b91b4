package instances

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func podFrom(t *testing.T, role, text string) Pod {
	pod := new(corev1.Pod)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), pod))
	return Pod{Pod: pod, Role: role}
}

func TestAPodsStateAndReason(t *testing.T) {
	const crash = `lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: password}}`
	for want, text := range map[string]string{
		"PENDING Unschedulable":    `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: password}]}`,
		"PENDING ImagePullBackOff": `status: {phase: Pending, containerStatuses: [{name: a, state: {waiting: {reason: ImagePullBackOff, message: password}}}]}`,
		"RUNNING ":                 `status: {phase: Running, containerStatuses: [{name: a, restartCount: 1, state: {running: {}}, ` + crash + `}]}`,
		"CRASHING OOMKilled":       `status: {phase: Running, containerStatuses: [{name: a, restartCount: 2, state: {waiting: {}}, ` + crash + `}]}`,
		"STOPPING ":                `{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {phase: Running}}`,
		"FAILED Evicted":           `status: {phase: Failed, reason: Evicted, message: password}`,
		"SUCCEEDED ":               `status: {phase: Succeeded}`,
	} {
		instance := podFrom(t, RoleStable, text).describe(time.Now())
		require.Equal(t, want, instance.GetState().String()+" "+instance.GetReason())
		require.NotContains(t, instance.String(), "password", "viewers see this")
	}
}

func TestASessionGoesToTheFittestPodThatRuns(t *testing.T) {
	const runs, ready = `containerStatuses: [{name: web, state: {running: {}}}]`, `conditions: [{type: Ready, status: "True"}]`
	view := &View{Pods: []Pod{
		podFrom(t, RoleTask, `{metadata: {name: task}, status: {`+runs+`, `+ready+`}}`),
		podFrom(t, RoleStable, `{metadata: {name: stopping, deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {`+runs+`, `+ready+`}}`),
		podFrom(t, RoleStable, `{metadata: {name: pending}, spec: {containers: [{name: web}]}}`),
		podFrom(t, RoleStable, `{metadata: {name: unready}, status: {`+runs+`}}`),
		podFrom(t, RoleCanary, `{metadata: {name: canary}, status: {`+runs+`, `+ready+`}}`),
		podFrom(t, RoleStable, `{metadata: {name: stable}, status: {`+runs+`, `+ready+`}}`),
	}}
	for _, want := range []string{"stable", "canary", "unready"} {
		pod, err := view.choose("", "web")
		require.NoError(t, err)
		require.Equal(t, want, pod.Name)
		view.Pods = view.Pods[:len(view.Pods)-1]
	}
	_, err := view.choose("", "web")
	require.ErrorContains(t, err, "container web is not running in any instance")
	_, err = view.choose("task", "web")
	require.NoError(t, err)
	_, err = view.choose("task", "proxy")
	require.ErrorContains(t, err, `no container "proxy"; choose one of ["web"]`)
}

func TestWhichPortIsMeant(t *testing.T) {
	pod := podFrom(t, RoleStable, `spec: {containers: [{name: web, ports: [
  {name: dns, containerPort: 53, protocol: UDP}, {name: http, containerPort: 80, protocol: TCP}, {name: admin, containerPort: 81, protocol: TCP}]}]}`)
	check := func(ports map[string]int32) {
		for wanted, want := range ports {
			port, err := pod.port(wanted)
			require.Equal(t, want, port, wanted)
			require.Equal(t, want == 0, err != nil, wanted)
		}
	}
	check(map[string]int32{"": 80, "admin": 81, "6060": 6060, "dns": 0, "0": 0, "65536": 0, "-1": 0})
	pod.Spec.HostNetwork = true
	check(map[string]int32{"81": 81, "10248": 0})
}
