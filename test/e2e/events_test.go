package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// requireEvents waits until the AppServices' Events have exactly these reasons, and returns their notes.
func (s *stack) requireEvents(want ...string) string {
	s.t.Helper()
	var notes []string
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		var events corev1.EventList
		require.NoError(c, kube.List(s.t.Context(), &events, client.InNamespace(s.namespace), client.MatchingFields{"involvedObject.kind": "AppService"}))
		var reasons []string
		notes = nil
		for _, event := range events.Items {
			reasons, notes = append(reasons, event.Reason), append(notes, event.Message)
		}
		require.ElementsMatch(c, want, reasons)
	})
	return strings.Join(notes, "\n")
}

func TestEventsMarkTransitionsAndQuoteNoContainer(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	require.Equal(t, "Generation 1 is ready.", s.requireEvents("Ready"))

	s.patch("web", `{"image": "app:sim-crash"}`)
	status := s.wait("web", "", "FAILED")
	const lastWords = "simulated crash"
	require.Regexp(t, "^starting up\n"+lastWords, status.GetProblems()[0].GetLogTail())
	s.requireQuiet()
	notes := s.requireEvents("Ready", "CrashLoop", "Failed")
	require.Contains(t, notes, "Generation 2 has failed with CRASH_LOOP.")
	require.NotContains(t, fmt.Sprint(notes, status.GetProblems()[0].GetHint(), status.GetConditions(), s.reconciler.Output()), lastWords)
	require.NotContains(t, s.kubectl("get", "appservice", "web", "-o", "yaml"), lastWords)

	s.deploy("web", webSpec)
	s.requireEvents("Ready", "CrashLoop", "Failed", "Ready")
}

func TestProblemsThatAppearTogetherForOneReasonShareAnEvent(t *testing.T) {
	s := newStack(t)
	s.apply("web", `{"image": "app", "storage": [
		{"name": "data", "size": "1Gi", "storageClass": "gp3", "mountPath": "/data"},
		{"name": "logs", "size": "1Gi", "storageClass": "gp3", "mountPath": "/logs"}]}`)
	notes := s.requireEvents("VolumePending")
	require.Contains(t, notes, "storage[0]")
	require.Contains(t, notes, "storage[1]")
}

func TestARefusalThatQuotesAValueReachesOnlyTheProblemsMessage(t *testing.T) {
	const secret = "hunter2"
	for kind, refuse := range map[string]func(*stack){
		"Deployment": func(s *stack) {
			admit(s, "apps", "Deployment", func(d *appsv1.Deployment) error { return errors.New(d.Spec.Template.Spec.Containers[0].Env[0].Value) })
		},
		"ConfigMap": func(s *stack) {
			admit(s, "", "ConfigMap", func(files *corev1.ConfigMap) error { return fmt.Errorf("%v", files.Data) })
		},
		"AppService": func(s *stack) {
			admit(s, "berth.dev", "AppService", func(app *berthv1.AppService) error { return errors.New(app.Spec.Env[0].Value) })
		},
	} {
		t.Run(kind, func(t *testing.T) {
			s := newStack(t)
			refuse(s)
			s.apply("web", `{"image": "app", "env": [{"name": "KEY", "value": "`+secret+`"}], "files": [{"path": "/key", "content": "`+secret+`"}]}`)
			status := s.reach("web", "FAILED", "ADMISSION_DENIED")
			require.Contains(t, status.GetProblems()[0].GetMessage(), secret)
			s.reconciler.Await("the API server answered 403")
			var notes string
			if kind != "AppService" {
				notes = s.requireEvents("AdmissionDenied", "Failed")
			}
			require.NotContains(t, fmt.Sprint(notes, status.GetProblems()[0].GetHint(), status.GetConditions(), s.reconciler.Output()), secret)
		})
	}
}
