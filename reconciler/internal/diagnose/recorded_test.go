package diagnose

import (
	"encoding/json"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// The statuses were recorded from Kubernetes 1.34 with containerd 1.6.
func TestWhatARealKubeletReportedIsExplainedInPlainWords(t *testing.T) {
	data, err := os.ReadFile("testdata/kubelet-statuses.json")
	require.NoError(t, err)
	var recorded map[string]corev1.PodStatus
	require.NoError(t, json.Unmarshal(data, &recorded))
	now := time.Date(2026, 12, 31, 3, 21, 0, 0, time.UTC)
	killing := snapshot.Events{{
		Reason: "Killing", Message: "Container live failed liveness probe, will be restarted",
		LastTimestamp: metav1.NewTime(now.Add(-5 * time.Second)), InvolvedObject: corev1.ObjectReference{FieldPath: "spec.containers{live}"},
	}}
	for name, want := range map[string]struct {
		reason, message, hint string
		fatal                 bool
	}{
		"badcmd":  {"START_FAILED", `exec: "/nope": stat /nope: no such file or directory, so container badcmd cannot start.`, "Check command", true},
		"init":    {"CRASH_LOOP", "Container migrate keeps exiting, last with code 3.", "Check initContainers[0].image", true},
		"live":    {"PROBE_FAILING", "Container live keeps being restarted, as it does not pass its livenessProbe.", "Check that livenessProbe", true},
		"notag":   {"IMAGE_PULL_FAILED", "Image registry.example.com:5000/app:nosuchtag was not found in its registry.", "Check image", true},
		"oom":     {"OUT_OF_MEMORY", "Container oom was killed for running out of memory.", "Set resources", true},
		"regdown": {"IMAGE_PULL_FAILED", "The registry or the node failed during the pull of image registry.example.com:5001/app:v1: dial tcp", "This often passes", false},
		"nokey":   {},
	} {
		pod := &corev1.Pod{Status: recorded[name]}
		exam := newExaminer(corev1.Container{Image: pod.Status.ContainerStatuses[0].Image, LivenessProbe: new(corev1.Probe)})
		exam.now, exam.app.Name, exam.template.Containers[0].Name = now, name, name
		exam.app.Spec.InitContainers = []berthv1.ExtraContainer{{Name: "migrate"}}
		var found finding.Finding
		for _, found = range exam.diagnosePod(pod) {
			if found.Suspect != nil {
				found = *exam.consult(found, killing)
			}
		}
		assert.Equal(t, []any{want.reason, want.fatal}, []any{found.Reason, found.Fatal}, name)
		assert.Regexp(t, "^"+regexp.QuoteMeta(want.message), found.Message, name)
		assert.Regexp(t, "^"+regexp.QuoteMeta(want.hint), found.Hint, name)
	}
}
