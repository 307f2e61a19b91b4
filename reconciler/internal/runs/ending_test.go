package runs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/reconciler/internal/runs"
)

func TestAnEndedJobTriesNoMoreAndGivesItsPodTimeToStop(t *testing.T) {
	const started = `startTime: "2026-01-01T00:00:00Z"`
	now := time.Date(2026, 1, 1, 0, 1, 40, 0, time.UTC)
	running := []corev1.Pod{{Spec: corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(45))}}}
	for name, test := range map[string]struct {
		job      string
		pods     []corev1.Pod
		deadline int64
		retries  int32
	}{
		"no pod runs":               {`spec: {backoffLimit: 6}, status: {` + started + `}`, nil, 1, 6},
		"its first try":             {`spec: {backoffLimit: 6}, status: {` + started + `}`, running, 100 + 45 + 60, 0},
		"its third try":             {`spec: {backoffLimit: 6}, status: {failed: 2, ` + started + `}`, running, 100 + 45 + 60, 2},
		"its own deadline is first": {`spec: {activeDeadlineSeconds: 120}, status: {` + started + `}`, running, 120, 0},
	} {
		job := new(batchv1.Job)
		require.NoError(t, yaml.UnmarshalStrict([]byte("{"+test.job+"}"), job))
		ended := runs.Ending{Run: job, Message: runs.Cancelled}.Job(test.pods, now)
		require.True(t, runs.IsEnding(ended), name)
		require.Equal(t, []any{test.deadline, test.retries}, []any{*ended.Spec.ActiveDeadlineSeconds, *ended.Spec.BackoffLimit}, name)
	}
}
