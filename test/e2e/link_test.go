package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

func TestTheLinkSettlesThroughAProxyThatLimitsEachStream(t *testing.T) {
	s := newStack(t)
	actions := map[string]string{}
	for i := range 10 {
		id := fmt.Sprint("app-", i)
		s.deploy(id, `{"image": "app", "replicas": 0, "files": [{"path": "/a", "content": "`+strings.Repeat("x", 250_000)+`"}]}`)
		actions[id] = "CREATE"
	}
	// The cluster now has to send all of these up.
	s.loseDatabase(func() {})
	s.register()
	limited, cuts := testkit.LimitBodies(t, s.server.GRPC, 1<<20)
	s.front.Retarget(limited)

	s.plan(actions)
	s.deploy("web", `{"image": "app"}`)
	require.GreaterOrEqual(t, cuts.Load(), int32(2))
}

func TestAReconnectByCursorMissesNothingOnEitherSide(t *testing.T) {
	s := newStack(t)
	for _, id := range []string{"changed", "deleted", "edited"} {
		s.deploy(id, `{"image": "app:1"}`)
	}
	whileCut := func(work func()) {
		s.front.Retarget("")
		s.front.Cut()
		testkit.Eventually(t, func(c *assert.CollectT) {
			output := s.reconciler.Output()
			assert.Greater(c, strings.LastIndex(output, `"not connected to the server`), strings.LastIndex(output, `"connected to the server"`))
		})
		work()
		s.reconnect()
	}
	whileCut(func() {
		s.patch("changed", `{"image": "app:2"}`)
		s.call(http.MethodDelete, "deleted", "")
		s.kubectl("patch", "appservice/edited", "--type=merge", "-p", `{"spec": {"image": "by-hand"}}`)
	})
	s.ready("changed")
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Equal(c, http.StatusNotFound, s.server.Call(http.MethodGet, apps+"/deleted", "").Code)
		assert.Equal(c, "app:1", s.kubectl("get", "appservice/edited", "-o", "jsonpath={.spec.image}"))
	})
	require.Equal(t, 1, strings.Count(s.server.Output(), `"by_cursor":true`))

	// What the server knows of a cluster that has lost an app is untrue, so it must take the inventory again.
	whileCut(func() { s.kubectl("delete", "appservice/changed") })
	s.kubectl("wait", "--for=create", "appservice/changed", "--timeout=80s")
	require.Equal(t, 1, strings.Count(s.server.Output(), `"by_cursor":true`))
}

func TestARolloutWaitsUntilItsDependencysChangeHasReachedTheCluster(t *testing.T) {
	s := newStack(t)
	s.deploy("db", `{"image": "db:1"}`)
	s.deploy("api", `{"image": "api:1", "dependsOn": [{"appService": "db"}]}`)
	// On connecting, the reconciler gets api before db.
	s.reconciler.Stop()
	s.patch("api", `{"image": "api:2"}`)
	s.patch("db", `{"image": "db:sim-crash"}`)
	s.startReconciler()
	s.wait("db", "", "FAILED")
	s.reach("api", "PROGRESSING", "DEPENDENCY_NOT_READY")
	require.Equal(t, "api:1", image(s.deployment("api")))
	s.patch("db", `{"image": "db:2"}`)
	s.ready("api")
}

// reconcilerThrough starts an operator that reaches the cluster through a proxy, which is closed at first.
// Opening it again cuts every connection.
func (s *stack) reconcilerThrough(edit func(*clientcmdapi.AuthInfo), args ...string) (reconciler *harness.Process, open func()) {
	kubeconfig, err := controlPlane.KubeconfigFor(s.namespace)
	require.NoError(s.t, err)
	config, err := clientcmd.Load(kubeconfig)
	require.NoError(s.t, err)
	proxy := testkit.NewProxy(s.t, "")
	var target string
	for _, cluster := range config.Clusters {
		target, cluster.Server = strings.Trim(strings.TrimPrefix(cluster.Server, "https://"), "/"), "https://"+proxy.Address()
	}
	for _, user := range config.AuthInfos {
		edit(user)
	}
	kubeconfig, err = clientcmd.Write(*config)
	require.NoError(s.t, err)
	return harness.Start(s.t, program("berthd"), append([]string{
			"reconciler", "--kubeconfig", harness.File(s.t, string(kubeconfig)), "--namespaces", s.namespace, "--leader-elect=false",
		}, args...)...), func() {
			proxy.Cut()
			proxy.Retarget(target)
		}
}

func freeAddress(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func awaitReadiness(t *testing.T, probes string) {
	testkit.Eventually(t, func(c *assert.CollectT) {
		response, err := testkit.Do(testkit.Request(t, http.MethodGet, "http://"+probes+"/readyz", ""))
		require.NoError(c, err)
		require.Equal(c, http.StatusOK, response.Code)
	})
}

func TestAReconcilerWaitsForAnAPIServerThatIsAway(t *testing.T) {
	s := newNamespace(t)
	probes := freeAddress(t)
	reconciler, open := s.reconcilerThrough(func(*clientcmdapi.AuthInfo) {}, "--metrics-listen", probes)
	reconciler.Await("waiting for the Kubernetes API server")
	require.Equal(t, http.StatusOK, testkit.Call(t, http.MethodGet, "http://"+probes+"/healthz", "").Code)
	unready := testkit.Call(t, http.MethodGet, "http://"+probes+"/readyz", "")
	require.Equal(t, http.StatusServiceUnavailable, unready.Code)
	require.Contains(t, unready.Body, "waiting for the Kubernetes API server")

	open()
	awaitReadiness(t, probes)
}

func TestAReconcilerThatMayNotReadIsNoStandby(t *testing.T) {
	s := newNamespace(t)
	account := "system:serviceaccount:" + s.namespace + ":limited"
	probes := freeAddress(t)
	reconciler, open := s.reconcilerThrough(func(user *clientcmdapi.AuthInfo) { user.Impersonate = account }, "--metrics-listen", probes)
	open()
	reconciler.Await("waiting to read the cluster.*is forbidden")
	require.Equal(t, http.StatusServiceUnavailable, testkit.Call(t, http.MethodGet, "http://"+probes+"/readyz", "").Code)

	s.kubectl("create", "rolebinding", "limited", "--clusterrole=cluster-admin", "--user="+account)
	awaitReadiness(t, probes)
}

func TestAReconcilerWithWrongCredentialsDoesNotWait(t *testing.T) {
	reconciler, open := newNamespace(t).reconcilerThrough(func(user *clientcmdapi.AuthInfo) { *user = clientcmdapi.AuthInfo{Token: "wrong"} })
	open()
	require.ErrorContains(t, reconciler.Wait(), "exit status 1")
	require.Contains(t, reconciler.Output(), "reach the cluster")
}
