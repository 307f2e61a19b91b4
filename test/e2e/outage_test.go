package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func TestWritesWaitForAStoppedReconciler(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	s.deploy("old", webSpec)
	s.reconciler.Stop()

	s.patch("web", `{"image": "nginx:1.28"}`)
	s.apply("new", webSpec)
	s.apply("brief", webSpec)
	brief, old := s.call(http.MethodDelete, "brief", ""), s.call(http.MethodDelete, "old", "")
	status := s.wait("web", "timeout=0.5s", "TIMEOUT")
	require.Equal(t, pb.AppServiceStatus_PENDING, status.GetState())
	require.EqualValues(t, 1, status.GetObservedGeneration())
	s.wait("old", "timeout=0.5s", "TIMEOUT")

	s.startReconciler()
	s.ready("web")
	s.requireRunning("web", "nginx:1.28", 2)
	s.ready("new")
	s.wait("old", "uid="+old.GetUid(), "DELETED")
	s.wait("brief", "uid="+brief.GetUid(), "DELETED")
	absent[appsv1.Deployment](s, "old")
}

func TestTheWorkloadHealsWithTheServerStopped(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	s.deploy("edited", webSpec)
	s.server.Kill()
	s.reconciler.Await(`(?s)"connected to the server".*not connected to the server`)

	before := s.deployment("web")
	s.kubectl("delete", "deployment", "web")
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) {
		require.NotEqual(c, before.UID, d.UID)
		require.EqualValues(c, 2, d.Status.AvailableReplicas)
	})

	// Even an edit that removes every sign of the mirror must not reach the pods.
	pods := s.podNames("edited")
	s.kubectl("patch", "appservice", "edited", "--type=merge", "-p", `{"metadata": {"annotations": null}, "spec": {"image": "evil", "control": null}}`)
	until(s, "edited", func(c *assert.CollectT, app *berthv1.AppService) {
		stalled := meta.FindStatusCondition(app.Status.Conditions, berthv1.ConditionStalled)
		require.NotNil(c, stalled)
		require.Equal(c, "HandEdited", stalled.Reason)
	})

	s.startServer()
	until(s, "edited", func(c *assert.CollectT, app *berthv1.AppService) {
		require.Equal(c, "nginx:1.27", app.Spec.Image)
		require.Equal(c, berthv1.Ready, app.Status.State)
	})
	require.Equal(t, pods, s.podNames("edited"))
	require.Equal(t, 1, s.replicaSets("edited"))
}

func TestAnAppWhoseResourceWasDeletedByHandIsStillDeleted(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	s.front.Retarget("")
	s.front.Cut()
	s.reconciler.Await(`(?s)"connected to the server".*not connected to the server`)
	s.kubectl("delete", "appservice", "web")
	require.Empty(t, s.deployment("web").OwnerReferences)

	deleted := s.call(http.MethodDelete, "web", "")
	s.front.Retarget(s.server.GRPC)
	s.wait("web", "uid="+deleted.GetUid(), "DELETED")
	require.Empty(t, s.kubectl("get", "appservices,deployments,services", "-o", "name"))
}

func TestAStandbyTakesOver(t *testing.T) {
	s := newStack(t)
	standby := s.launchReconciler()
	standby.Await("(?i)attempting to acquire leader lease")
	s.deploy("web", webSpec)
	require.NotContains(t, standby.Output(), "connected to the server")

	s.reconciler.Stop()
	s.patch("web", `{"image": "nginx:1.28"}`)
	s.ready("web")
}
