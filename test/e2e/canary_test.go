package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/test/harness"
	"berth.dev/berth/test/harness/metrics"
)

// newMeasuredStack returns a stack whose reconciler has a Prometheus, and the flags that start another like it.
func newMeasuredStack(t *testing.T) (_ *stack, flags []string) {
	s := newServer(t)
	url := metrics.Start(t, metrics.Config{Kubernetes: kubernetes.NewForConfigOrDie(controlPlane.RESTConfig()), Host: "127.0.0.1", Simulated: true})
	flags = []string{"--prometheus-url", url, "--leader-elect=false"}
	s.startReconciler(flags...)
	return s, flags
}

func check(name, query string, most float64) string {
	return fmt.Sprintf(`{"name": %q, "query": %q, "max": %v, "warmUpSeconds": 0, "intervalSeconds": 1}`, name, query, most)
}

// canaryAt waits until an app's canary is in a state at a step.
func (s *stack) canaryAt(id, state string, step int32) (canary *pb.CanaryStatus) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		app := s.get(id)
		canary = app.GetStatus().GetCanary()
		require.Equal(c, []any{app.GetGeneration(), state, step},
			[]any{app.GetStatus().GetObservedGeneration(), canary.GetState().String(), canary.GetStep()}, "%v", app.GetStatus())
	})
	return canary
}

func (s *stack) weights() string {
	return s.kubectl("get", "httproutes", "-o", "jsonpath={.items[*].spec.rules[0].backendRefs[*].weight}")
}

func TestACanaryPassesItsStepsThroughACrashARestartAndARotation(t *testing.T) {
	s, flags := newMeasuredStack(t)
	installGatewayAPI(t)
	s.patchEnvironment(`{"routing": {"gateway": {"name": "public"}}, "policy": {"canary": {"checks": [` +
		check("errors", metrics.ErrorRate, 0.01) + `, ` + check("latency", metrics.Latency, 0.5) + `]}}}`)
	setSecret := func(value string) {
		s.server.Call(http.MethodPut, "/v1/environments/dev/secrets/db", `{"data": {"url": "`+value+`"}}`).Into(t, new(pb.Secret))
	}
	setSecret("old")
	s.deploy("web", `{"image": "app:1", "ports": [{"containerPort": 8080}], "routes": [{"host": "shop.example.com"}],
		"autoscaling": {"maxReplicas": 4}, "resources": {"requests": {"cpu": "10m"}}, "envFrom": [{"secretRef": {"name": "db"}}], "preDeploy": {"args": ["migrate"]},
		"rollout": {"drainSeconds": 0, "canary": {"steps": [{"percent": 10, "manual": true}, {"percent": 50, "pauseSeconds": 1}]}}}`)
	pods := s.podNames("web")

	s.patch("web", `{"image": "app:2"}`)
	canary := s.canaryAt("web", "WAITING", 1)
	require.InDelta(t, 0.099, canary.GetChecks()[1].GetValue(), 0.001)
	require.Equal(t, "90 10", s.weights())
	require.Equal(t, pods, s.podNames("web"), "these are all that the stable Service and the autoscaler select")
	require.Equal(t, autoscalingv2.DisabledPolicySelect, *read[autoscalingv2.HorizontalPodAutoscaler](s, "web").Spec.Behavior.ScaleDown.SelectPolicy)
	var instances pb.ListInstancesResponse
	s.server.Call(http.MethodGet, apps+"/web/instances", "").Into(t, &instances)
	require.Contains(t, instances.String(), "canary")

	s.reconciler.Kill()
	s.call(http.MethodPost, "web:restart", "")
	setSecret("new")
	s.startReconciler(flags...)
	s.server.Call(http.MethodGet, "/v1/environments/dev/secrets/db:wait", "").Into(t, new(pb.WaitSecretResponse))
	for _, name := range []string{"web", "web-canary"} {
		until(s, name, func(c *assert.CollectT, d *appsv1.Deployment) {
			require.Equal(c, s.get("web").GetSecrets()[0].GetCopy(), d.Spec.Template.Spec.Containers[0].EnvFrom[0].SecretRef.Name)
			require.NotEmpty(c, d.Spec.Template.Annotations["berth.dev/restart"])
		})
	}
	require.Equal(t, canary.GetId(), s.canaryAt("web", "WAITING", 1).GetId())
	require.Equal(t, "app:1", image(s.deployment("web")))

	s.call(http.MethodPost, "web:advance", `{"step": 1}`)
	status := s.ready("web")
	require.Nil(t, status.GetCanary())
	require.Equal(t, "app:2@"+status.GetImageDigest(), image(s.deployment("web")))
	require.Equal(t, "1", s.weights())
	absent[appsv1.Deployment](s, "web-canary")
	absent[corev1.Service](s, "web-canary")
	require.Nil(t, read[autoscalingv2.HorizontalPodAutoscaler](s, "web").Spec.Behavior)
	stored := read[berthv1.AppService](s, "web").Status
	require.EqualValues(t, 2, stored.PreDeploy.Runs, "one for each image")
	require.Empty(t, stored.Repairs)
}

func TestAnAbortThatACutOffClusterMissedRollsBack(t *testing.T) {
	s := newServer(t)
	lag := s.lagBehind("pods")
	s.startReconciler()
	s.deploy("web", `{"image": "app:1", "replicas": 1, "rollout": {"drainSeconds": 0, "canary": {"steps": [{"percent": 50, "manual": true}]}}}`)
	s.patch("web", `{"image": "app:2"}`)
	s.canaryAt("web", "WAITING", 1)

	// The cluster has the order to go on, and carries it out only once the server can no longer hear.
	undo := s.holdOperator(lag)
	s.call(http.MethodPost, "web:advance", "")
	until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) {
		require.NotEmpty(c, app.Spec.Control.Canary.Order.ID)
	})
	s.front.Retarget("")
	s.front.Cut()
	s.reconciler.Await(`(?s)"connected to the server".*not connected to the server`)
	abort := harness.Start(t, program("berth"), "canary", "abort", "web", "--server", s.server.GRPC, "--token", harness.Token, "-e", "dev")
	abort.Await("canary aborted")
	undo()
	until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) {
		require.EqualValues(c, 2, app.Status.ReadyGeneration)
	})

	s.front.Retarget(s.server.GRPC)
	require.ErrorContains(t, abort.Wait(), "exit status 1")
	require.Contains(t, abort.Output(), "passed its last step")
	s.wait("web", "generation=2", "FAILED")
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) { require.Contains(c, image(d), "app:1") })
	s.wait("web", "generation=3", "READY")
}

func TestAWaveWaitsForItsCanariesAndFailsWithThem(t *testing.T) {
	s, _ := newMeasuredStack(t)
	const spec = `{"image": "app:1", "replicas": 1, "ports": [{"containerPort": 8080}], "rollout": {"drainSeconds": 0, "canary": {"steps": [%s], "checks": [%s]}}}`
	s.apply("api", fmt.Sprintf(spec, `{"percent": 50, "manual": true}`, ""))
	s.deploy("web", fmt.Sprintf(spec, `{"percent": 50, "pauseSeconds": 0}`, check("errors", metrics.ErrorRate, 0.01)))
	s.ready("api")
	pods := s.podNames("web")

	s.server.Call(http.MethodPost, "/v1/releases?releaseId=r1", `{"changes": [
		{"app": "environments/dev/appServices/api", "image": "app:2"},
		{"app": "environments/dev/appServices/web", "image": "app:`+metrics.Failing+`", "wave": 2}]}`).Into(t, new(pb.Release))
	s.canaryAt("api", "WAITING", 1)
	require.Equal(t, "app:1", s.get("web").GetSpec().GetImage())

	s.call(http.MethodPost, "api:advance", "")
	var release pb.Release
	testkit.Eventually(t, func(c *assert.CollectT) {
		s.server.Call(http.MethodGet, "/v1/releases/r1", "").Into(t, &release)
		require.Equal(c, "ROLLED_BACK", release.GetState().String())
	})
	require.Contains(t, release.String(), "CANARY_FAILED")
	require.Equal(t, []string{"app:1", "app:1"}, []string{s.get("api").GetSpec().GetImage(), s.get("web").GetSpec().GetImage()})
	s.ready("web")
	require.Equal(t, pods, s.podNames("web"))

	for query, want := range map[string]string{`rate(up`: "parse error", `up[1m]`: "a range of time"} {
		s.apply("web", strings.Replace(fmt.Sprintf(spec, `{"percent": 50}`, check("errors", query, 1)), "app:1", "app:3", 1))
		require.Contains(t, s.wait("web", "", "FAILED").GetProblems()[0].GetMessage(), want)
	}
}

func TestTheOperatorAloneRunsACanaryBesideAdoptedPods(t *testing.T) {
	s := newNamespace(t)
	s.kubectlApply(`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 2, "selector": {"matchLabels": {"app": "shop"}},
		"template": {"metadata": {"labels": {"app": "shop"}}, "spec": {"containers": [{"name": "web", "image": "app:1"}]}}}}`)
	s.kubectl("rollout", "status", "deployment/web")
	stablePods := func() string { return s.kubectl("get", "pods", "-l", "app=shop,!"+berthv1.LabelCanaryOf, "-o", "name") }
	pods := stablePods()
	harness.Start(t, program("berthd"), "reconciler", "--kubeconfig", harness.File(t, string(controlPlane.Kubeconfig())), "--namespaces", s.namespace, "--leader-elect=false")
	s.kubectlApply(`{"apiVersion": "berth.dev/v1", "kind": "AppService", "metadata": {"name": "web"}, "spec": {"image": "app:1", "adopt": true, "selector": {"app": "shop"},
		"rollout": {"minReadySeconds": 0, "canary": {"steps": [{"percent": 30, "manual": true}, {"percent": 50, "manual": true}]}}}}`)
	change := func(spec string) { s.kubectl("patch", "appservice", "web", "--type=merge", "-p", `{"spec": `+spec+`}`) }
	reach := func(state berthv1.State, canary berthv1.CanaryState, percent int32) berthv1.AppServiceStatus {
		return until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) {
			require.True(c, app.Observed())
			require.Equal(c, state, app.Status.State, "%+v", app.Status)
			require.True(c, canary == "" || app.Status.Canary.State == canary && app.Status.Canary.Percent == percent, "%+v", app.Status.Canary)
		}).Status
	}
	reach(berthv1.Ready, "", 0)

	change(`{"image": "app:2"}`)
	id := reach(berthv1.Progressing, berthv1.CanaryWaiting, 33).Canary.ID
	change(`{"control": {"canary": {"order": {"id": "` + id + `", "passedSteps": 1}}}}`)
	reach(berthv1.Progressing, berthv1.CanaryWaiting, 50)

	change(`{"image": "app:sim-crash"}`)
	require.Equal(t, "CRASH_LOOP", reach(berthv1.Failed, berthv1.CanaryFailed, 0).Problems[1].Reason)
	change(`{"image": "app:3", "rollout": {"canary": {"checks": [` + check("errors", "up", 1) + `]}}}`)
	require.Contains(t, reach(berthv1.Failed, berthv1.CanaryFailed, 0).Problems[0].Message, "--prometheus-url")

	change(`{"image": "app:4", "rollout": {"canary": {"checks": null}}}`)
	reach(berthv1.Progressing, berthv1.CanaryWaiting, 33)
	s.kubectl("delete", "appservice", "web", "--cascade=orphan")
	absent[appsv1.Deployment](s, "web-canary")
	require.Equal(t, pods, stablePods(), "no pod was restarted by any of this")
}
