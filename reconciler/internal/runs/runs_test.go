package runs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/runs"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const (
	complete = `status: {conditions: [{type: Complete, status: "True"}]}`
	failed   = `status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}`
	tooLate  = `status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded}]}`

	running = `containerStatuses: [{name: web, state: {running: {startedAt: "2026-01-01T00:00:00Z"}}}]`
	exited0 = `containerStatuses: [{name: web, state: {terminated: {exitCode: 0, startedAt: "2026-01-01T00:00:00Z"}}}]`
	// A kubelet says this of a container that it never ran, or has lost.
	unknown = `containerStatuses: [{name: web, state: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}}]`
)

func TestARunSucceedsOnlyIfItsCommandEndedByItself(t *testing.T) {
	type verdict struct {
		state                           berthv1.RunState
		neverStarted, cancelled, unseen bool
	}
	for name, test := range map[string]struct {
		job, pod, event string
		want            verdict
		message         string
	}{
		"done":                          {job: complete, pod: `phase: Succeeded, ` + exited0, want: verdict{state: "SUCCEEDED"}},
		"done before its cancel":        {job: `metadata: {annotations: {berth.dev/ended: It was cancelled.}}, ` + complete, want: verdict{state: "SUCCEEDED"}},
		"cancelled":                     {job: `metadata: {annotations: {berth.dev/ended: It was cancelled.}}, ` + tooLate, want: verdict{state: "FAILED", cancelled: true}},
		"its Job has ended, and it not": {job: failed, pod: `phase: Running, ` + running, want: verdict{state: "RUNNING"}},
		"evicted, and exits with 0":     {job: complete, pod: `phase: Succeeded, ` + exited0, event: "Evicted", want: verdict{state: "FAILED"}, message: "evicted"},
		"timed out, and exits with 0":   {job: failed, pod: `phase: Failed, reason: DeadlineExceeded, ` + exited0, want: verdict{state: "FAILED"}, message: "timeoutSeconds"},
		"timed out in a pull":           {job: failed, pod: `phase: Failed, reason: DeadlineExceeded, ` + unknown, event: "Failed", want: verdict{state: "FAILED", neverStarted: true}, message: "the cause"},
		"started as it was given up":    {job: `metadata: {annotations: {berth.dev/ended: Too late., berth.dev/unstarted: "true"}}, ` + tooLate, pod: `phase: Succeeded, ` + exited0, want: verdict{state: "FAILED"}, message: "command started"},
		"drained":                       {job: failed, want: verdict{state: "FAILED", unseen: true}},
		"its node was restarted":        {job: failed, pod: `phase: Failed, ` + unknown, want: verdict{state: "FAILED", unseen: true}},
		"never let start":               {job: `metadata: {annotations: {berth.dev/held: "true"}}, ` + tooLate, want: verdict{state: "FAILED", neverStarted: true}},
		"its gate cannot be opened":     {pod: `phase: Pending}, spec: {schedulingGates: [{name: berth.dev/at-most-once}]`, event: "FailedAdmit", want: verdict{state: "PENDING"}, message: "the cause"},
		"its pod is refused":            {event: "FailedCreate", want: verdict{state: "PENDING"}, message: "the cause"},
	} {
		run := snapshot.Run{Job: new(batchv1.Job), Events: snapshot.Events{{Reason: test.event, Message: "the cause"}}}
		require.NoError(t, yaml.UnmarshalStrict([]byte("{"+test.job+"}"), run.Job))
		if test.pod != "" {
			run.Pods = make([]corev1.Pod, 1)
			require.NoError(t, yaml.UnmarshalStrict([]byte("{metadata: {name: pod}, status: {"+test.pod+"}}"), &run.Pods[0]))
		}
		got := runs.Judge(run, "web")
		require.Equal(t, test.want, verdict{got.State, got.NeverStarted, got.Cancelled, got.Unseen}, name)
		require.Contains(t, got.Message, test.message, name)
	}
}

func TestOnlyATaskThatHasNotStartedInTimeIsOverdue(t *testing.T) {
	run, startBy := snapshot.Run{Job: new(batchv1.Job), Pods: make([]corev1.Pod, 1)}, time.Date(2026, 1, 1, 0, 10, 0, 0, time.UTC)
	run.Annotations = map[string]string{"berth.dev/start-by": startBy.Format(time.RFC3339)}
	require.Nil(t, runs.Overdue(run, "web", startBy))
	require.True(t, runs.Overdue(run, "web", startBy.Add(time.Second)).Unstarted)
	require.NoError(t, yaml.UnmarshalStrict([]byte(running), &run.Pods[0].Status))
	require.Nil(t, runs.Overdue(run, "web", startBy.Add(time.Hour)))
	run.Pods, run.Annotations[runs.AnnotationAdmitted] = nil, "a"
	require.Nil(t, runs.Overdue(run, "web", startBy.Add(time.Hour)), "the pod that is gone may have run")
}
