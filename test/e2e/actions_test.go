package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func TestRestartReplacesEveryPodOnce(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	old := s.podNames("web")
	for range 2 {
		require.EqualValues(t, 2, s.call(http.MethodPost, "web:restart?requestId=once", "").GetGeneration())
	}
	s.ready("web")
	for _, pod := range s.podNames("web") {
		require.NotContains(t, old, pod)
	}
	require.EqualValues(t, 2, s.apply("web", webSpec).GetGeneration(), "an Apply keeps the stamp")
	require.Equal(t, 2, s.replicaSets("web"))
}

func TestAPausedAppIsLeftAloneAndNotCalledReady(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	require.True(t, s.call(http.MethodPost, "web:pause", "").GetPaused())
	s.reach("web", "READY", "PAUSED")

	s.kubectl("set", "image", "deployment/web", "web=hotfix")
	s.reach("web", "PROGRESSING", "PAUSED")
	s.patch("web", `{"image": "nginx:1.28"}`)
	s.wait("web", "", "PAUSED")
	s.reach("web", "PROGRESSING", "PAUSED")
	s.settle()
	require.Equal(t, "hotfix", image(s.deployment("web")))

	s.call(http.MethodPost, "web:resume", "")
	s.ready("web")
	s.requireRunning("web", "nginx:1.28", 2)
}

func TestAPausedAppIsNotReadyWhileWhatItDroppedRemains(t *testing.T) {
	s := newStack(t)
	s.deploy("web", fullSpec)
	s.call(http.MethodPost, "web:pause", "")
	s.patch("web", `{"jobs": null}`)
	s.reach("web", "PROGRESSING", "PAUSED")
}

func TestADeleteThatIsStuckSaysWhy(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	s.kubectl("patch", "appservice", "web", "--type=json", "-p", `[{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/audit"}]`)
	deleted := s.call(http.MethodDelete, "web", "")
	require.Contains(t, s.reach("web", "DELETING", "OBJECT_TERMINATING").GetProblems()[0].GetMessage(), "example.com/audit")
	s.kubectl("patch", "appservice", "web", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	s.wait("web", "uid="+deleted.GetUid(), "DELETED")
}

func TestHandsOffPausesAnAppWithTheServerDown(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	s.server.Stop()
	s.kubectl("annotate", "appservice", "web", berthv1.AnnotationHandsOff+"=true")
	s.kubectl("wait", "appservice/web", "--for=jsonpath={.status.problems[0].reason}=HANDS_OFF", "--timeout=80s")
	s.kubectl("scale", "deployment", "web", "--replicas=5")

	s.startServer()
	s.reach("web", "PROGRESSING", "HANDS_OFF")
	s.wait("web", "", "PAUSED")
	require.EqualValues(t, 5, *s.deployment("web").Spec.Replicas)

	s.kubectl("annotate", "appservice", "web", berthv1.AnnotationHandsOff+"-")
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) { require.EqualValues(c, 2, *d.Spec.Replicas) })
}

func TestOrphanLeavesEverythingRunningAndNoLongerBerths(t *testing.T) {
	s := newStack(t)
	s.deploy("web", fullSpec)
	const kinds = "deployments,services,hpa,poddisruptionbudgets,ingresses,cronjobs,configmaps"
	objects, pods := strings.Fields(s.kubectl("get", kinds, "-l", berthv1.LabelApp, "-o", "name")), s.podNames("web")
	require.Len(t, objects, 7)

	s.remove("web", "orphan=true")
	absent[berthv1.AppService](s, "web")
	require.NotContains(t, s.kubectl(append([]string{"get", "-o", "jsonpath={.items[*].metadata['labels','annotations','ownerReferences']}"}, objects...)...), "berth.dev")
	s.apply("web", webSpec)
	require.Contains(t, reasonsOf(s.wait("web", "", "FAILED")), "NAME_CONFLICT")
	require.Equal(t, pods, s.podNames("web"))
}

func TestAPodPatchNeedsThePolicyAndIsCheckedByTheCluster(t *testing.T) {
	s := newStack(t)
	const spec = `{"image": "app", "podPatch": {"hostname": "a", "containers": [{"name": "web", "tty": true, "args": ["<\u0008>"]}]}}`
	s.server.Call(http.MethodPut, apps+"/web", `{"spec": `+spec+`}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.podPatch")
	s.patchEnvironment(`{"policy": {"allowPodPatch": true}}`)
	s.deploy("web", spec)
	require.True(t, s.pods("web")[0].Spec.Containers[0].TTY)
	s.requireQuiet()

	for patch, complaint := range map[string]string{
		`{"hostnam": "a"}`: "hostnam", `{"hostname": "A B"}`: "hostname", `{"containers": [[1]]}`: "podPatch", `{"containers": null}`: "containers",
	} {
		s.patch("web", `{"podPatch": `+patch+`}`)
		problem := s.wait("web", "", "FAILED").GetProblems()[0]
		require.Equal(t, "INVALID_SPEC", problem.GetReason())
		require.Contains(t, problem.GetMessage(), complaint)
	}
	require.Len(t, s.pods("web"), 2)
}
