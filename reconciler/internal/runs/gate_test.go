package runs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/reconciler/internal/runs"
)

func TestOnlyOnePodOfAJobIsEverAdmitted(t *testing.T) {
	const (
		chose    = `metadata: {annotations: {berth.dev/admitted-pod: a}}`
		gated    = `spec: {schedulingGates: [{name: berth.dev/at-most-once}]}`
		a, b     = `metadata: {uid: a}, `, `metadata: {uid: b}, `
		aLeaving = `metadata: {uid: a, deletionTimestamp: "2026-01-01T00:00:00Z"}, `
	)
	for name, test := range map[string]struct {
		job  string
		pods []string
		want string
	}{
		"the first":                        {"", []string{a + gated}, "admit a"},
		"two at once":                      {"", []string{a + gated, b + gated}, ""},
		"one of two is being deleted":      {"", []string{aLeaving + gated, b + gated}, "admit b"},
		"someone else's gate":              {"", []string{a + `spec: {schedulingGates: [{name: example.com/quota}]}`}, ""},
		"cancelled":                        {`metadata: {annotations: {berth.dev/ended: It was cancelled.}}`, []string{a + gated}, ""},
		"chosen just before a crash":       {chose, []string{b + gated, a + gated}, "admit a"},
		"the chosen one runs":              {chose, []string{a + `status: {phase: Running}`, b + gated}, ""},
		"the chosen one is gone":           {chose, []string{b + gated}, "delete b"},
		"the chosen one has failed":        {chose, []string{a + `status: {phase: Failed}`, b + gated}, "delete b"},
		"the chosen one has succeeded":     {chose, []string{a + `status: {phase: Succeeded}`, b + gated}, "succeed"},
		"it was drained, and exits with 0": {chose, []string{aLeaving + `status: {phase: Succeeded}`, b + gated}, ""},
		"made after its Job had ended":     {chose + ", " + complete, []string{a + `status: {phase: Succeeded}`, b + gated}, "delete b"},
		"its Job ended before any choice":  {tooLate, []string{a + gated}, "delete a"},
	} {
		job, pods := new(batchv1.Job), []corev1.Pod{}
		require.NoError(t, yaml.UnmarshalStrict([]byte("{"+test.job+"}"), job))
		require.NoError(t, yaml.UnmarshalStrict([]byte("[{"+strings.Join(test.pods, "}, {")+"}]"), &pods))
		verdict, got := runs.AtGate(job, pods), ""
		if verdict.Admit != nil {
			got += "admit " + string(verdict.Admit.UID)
		}
		for _, pod := range verdict.Delete {
			got += "delete " + string(pod.UID)
		}
		if verdict.End != nil && verdict.End.Succeeded {
			got += "succeed"
		}
		require.Equal(t, test.want, got, name)
	}
}
