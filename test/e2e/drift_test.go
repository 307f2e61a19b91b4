package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func TestHandEditsOfTheDeploymentArePutBack(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	original := s.deployment("web")
	for _, edit := range [][]string{
		{"scale", "deployment", "web", "--replicas=5"},
		{"set", "image", "deployment/web", "web=evil"},
		{"set", "env", "deployment/web", "DEBUG=1"},
		{"rollout", "pause", "deployment/web"},
		{"label", "deployment", "web", berthv1.LabelApp + "-"},
		{"patch", "deployment", "web", "--type=merge", "-p", `{"metadata": {"ownerReferences": null}}`},
		{"delete", "deployment", "web"},
	} {
		s.kubectl(edit...)
		until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) {
			require.Equal(c, original.Spec, d.Spec, edit)
			require.Equal(c, original.Labels, d.Labels, edit)
			require.Equal(c, original.OwnerReferences, d.OwnerReferences, edit)
		})
	}
	s.reach("web", "READY")
	s.requireQuiet()
	require.Contains(t, s.kubectl("events", "--for", "appservice/web"), "Deployment web was changed outside Berth; put back spec.")
}

func TestHandEditsOfTheResourceArePutBackAndRestartNothing(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	original, deployment, service, pods := read[berthv1.AppService](s, "web"), s.deployment("web"), read[corev1.Service](s, "web"), s.podNames("web")
	for _, edit := range [][]string{
		{"scale", "appservice", "web", "--replicas=5"},
		{"patch", "appservice", "web", "--type=merge", "-p", `{"spec": {"image": "evil", "args": ["x"]}}`},
		{"annotate", "--overwrite", "appservice", "web", berthv1.AnnotationWriteTime + "=2999-01-01T00:00:00Z"},
		{"delete", "appservice", "web"},
	} {
		s.kubectl(edit...)
		until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) {
			require.Equal(c, original.Spec, app.Spec, edit)
			require.Equal(c, original.Annotations, app.Annotations, edit)
			require.Equal(c, app.Generation, app.Status.ObservedGeneration, edit)
			require.Equal(c, berthv1.Ready, app.Status.State, edit)
		})
	}
	s.requireRunning("web", "nginx:1.27", 2)
	require.Equal(t, pods, s.podNames("web"))
	require.Equal(t, deployment.Generation, s.deployment("web").Generation)
	require.Equal(t, service.UID, read[corev1.Service](s, "web").UID)

	// Kubernetes removes the children of this one whatever we do.
	s.kubectl("delete", "appservice", "web", "--cascade=foreground")
	until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) { require.Equal(c, berthv1.Ready, app.Status.State) })
	s.reach("web", "READY")
}

func TestNothingIsWrittenAtRestOrAcrossARestart(t *testing.T) {
	s := newStack(t)
	s.call(http.MethodPut, "web", `{"labels": {"team": "a"}, "annotations": {"note": "x"}, "spec": `+webSpec+`}`)
	s.apply("odd", `{"image": "a", "livenessProbe": {"grpc": {"port": 1}}, "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}}}`)
	s.apply("failing", `{"image": "a:sim-crash"}`)
	for i := range 10 {
		s.apply(fmt.Sprint("app", i), webSpec)
	}
	s.ready("web")
	s.ready("odd")
	s.wait("failing", "", "FAILED")
	s.requireQuiet()
	before, reported := s.settle(), s.get("web")
	require.NotEmpty(t, before, "the audit log must see this reconciler")

	s.reconciler.Stop()
	s.startReconciler()
	s.apply("web", webSpec+`, "labels": {"team": "a"}, "annotations": {"note": "x"}`)
	s.requireQuiet()
	require.Empty(t, s.settle()[len(before):])
	require.Equal(t, reported.GetStatus().GetReportTime().AsTime(), s.get("web").GetStatus().GetReportTime().AsTime())
}

func TestLabelsReachTheObjectsButNotThePods(t *testing.T) {
	s := newStack(t)
	s.call(http.MethodPut, "web", `{"labels": {"a": "1", "b": "2"}, "spec": `+webSpec+`}`)
	s.ready("web")
	pods := s.podNames("web")
	s.kubectl("label", "deployment", "web", "theirs=kept")

	s.call(http.MethodPatch, "web", `{"labels": {"a": null, "c": "3"}, "annotations": {"note": "x"}}`)
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) {
		require.Equal(c, map[string]string{
			"b": "2", "c": "3", "theirs": "kept", berthv1.LabelApp: "web", "app.kubernetes.io/managed-by": "berth",
		}, d.Labels)
		require.Equal(c, "x", d.Annotations["note"])
	})
	s.reach("web", "READY")
	require.Equal(t, pods, s.podNames("web"))
}
