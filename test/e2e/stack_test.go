package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

const apps = "/v1/environments/dev/appServices"

// stack is one test's own Berth, whose environment "dev" is a namespace of the shared cluster.
type stack struct {
	t          *testing.T
	namespace  string
	database   string
	server     *harness.Server
	reconciler *harness.Process
	// served, if set, is the namespace that the next reconciler serves instead of the stack's.
	served string
	// apiServer, if set, is where the next reconciler reaches the cluster.
	apiServer string
	// front is the reconciler's one address for whichever server is running.
	front *testkit.Proxy
	// audited holds the stack's writes among the first auditRead bytes of the audit log.
	audited   []string
	auditRead int64
}

var namespaces atomic.Int32

// newNamespace returns a stack with nothing running.
func newNamespace(t *testing.T) *stack {
	t.Parallel()
	return emptyStack(t)
}

// newServer returns a stack with a server and no reconciler.
func newServer(t *testing.T) *stack { return newNamespace(t).withServer() }

func newStack(t *testing.T) *stack {
	t.Parallel()
	return newSerialStack(t)
}

// newSerialStack is newStack without t.Parallel.
func newSerialStack(t *testing.T) *stack {
	s := emptyStack(t).withServer()
	s.startReconciler()
	return s
}

func emptyStack(t *testing.T) *stack {
	s := &stack{t: t, namespace: fmt.Sprint("test-", namespaces.Add(1))}
	require.NoError(t, kube.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	return s
}

func (s *stack) withServer() *stack {
	s.database, s.front = postgrestest.NewDatabase(s.t), testkit.NewProxy(s.t, "")
	s.startServer()
	s.register()
	return s
}

func (s *stack) startServer() {
	s.server = harness.StartServer(s.t, program("berthd"), s.database)
	s.front.Retarget(s.server.GRPC)
}

// register adds the cluster, and an environment that allows everything but a podPatch.
func (s *stack) register() {
	const policy = `{"allowPrivileged": true, "allowAdopt": true, "allowedServiceAccounts": ["*"], "allowedAnnotations": ["*"]}`
	s.server.Call(http.MethodPost, "/v1/clusters?clusterId=local", "").Into(s.t, new(pb.Cluster))
	s.server.Call(http.MethodPost, "/v1/environments?environmentId=dev",
		`{"cluster": "local", "namespace": "`+s.namespace+`", "policy": `+policy+`}`).Into(s.t, new(pb.Environment))
}

func (s *stack) startReconciler(args ...string) {
	s.reconciler = s.launchReconciler(args...)
	s.reconciler.Await("connected to the server\"")
}

// launchReconciler does not wait for it to lead. The audit log knows it by the namespace's name.
func (s *stack) launchReconciler(args ...string) *harness.Process {
	kubeconfig, err := controlPlane.KubeconfigFor(s.namespace)
	require.NoError(s.t, err)
	args = append([]string{
		"--server", s.front.Address(), "--cluster", "local", "--token-file", harness.File(s.t, harness.Token), "--namespaces", cmp.Or(s.served, s.namespace),
	}, args...)
	if chartRights != "" {
		return s.launchFromChart(kubeconfig, args)
	}
	config, err := clientcmd.Load(kubeconfig)
	require.NoError(s.t, err)
	for _, user := range config.AuthInfos {
		user.Impersonate = reconcilerUser
	}
	for _, cluster := range config.Clusters {
		cluster.Server = cmp.Or(s.apiServer, cluster.Server)
	}
	kubeconfig, err = clientcmd.Write(*config)
	require.NoError(s.t, err)
	return harness.Start(s.t, program("berthd"), append([]string{
		"reconciler", "--kubeconfig", harness.File(s.t, string(kubeconfig)), "--lease-namespace", s.home(),
	}, args...)...)
}

// call makes a REST call on the apps of "dev" that must succeed.
func (s *stack) call(method, path, body string) *pb.AppService {
	s.t.Helper()
	return s.server.Call(method, apps+"/"+path, s.withShortSoak(method, body)).App(s.t)
}

// withShortSoak spares each rollout the default ten seconds, unless the spec names its own time.
// An image that crashes at once still needs them, or it would be ready first.
func (s *stack) withShortSoak(method, body string) string {
	crashes := strings.Contains(body, "sim-crash") || strings.Contains(body, "sim-oom")
	if method != http.MethodPut && !crashes || strings.Contains(body, "minReadySeconds") {
		return body
	}
	soak := `{"spec": {"rollout": {"minReadySeconds": 0}}}`
	if crashes {
		soak = `{"spec": {"rollout": {"minReadySeconds": 10}}}`
	}
	merged, err := jsonpatch.MergePatch([]byte(body), []byte(soak))
	require.NoError(s.t, err)
	return string(merged)
}

func (s *stack) get(id string) *pb.AppService {
	s.t.Helper()
	return s.call(http.MethodGet, id, "")
}

func (s *stack) apply(id, spec string) *pb.AppService {
	s.t.Helper()
	return s.call(http.MethodPut, id, `{"spec": `+spec+`}`)
}

func (s *stack) patch(id, spec string) {
	s.t.Helper()
	s.call(http.MethodPatch, id, `{"spec": `+spec+`}`)
}

// wait requires an outcome, and returns the app's status then.
func (s *stack) wait(id, query, outcome string) *pb.AppServiceStatus {
	s.t.Helper()
	if !strings.Contains(query, "timeout=") {
		query += "&timeout=85s" // The API's default is shorter than the patience of every other wait.
	}
	var response pb.WaitAppServiceResponse
	s.server.Call(http.MethodGet, apps+"/"+id+":wait?"+query, "").Into(s.t, &response)
	require.Equal(s.t, outcome, response.GetOutcome().String(), "%v", response.GetAppService().GetStatus())
	return response.GetAppService().GetStatus()
}

func (s *stack) ready(id string) *pb.AppServiceStatus {
	s.t.Helper()
	return s.wait(id, "", "READY")
}

// deploy applies a spec and waits until it is ready.
func (s *stack) deploy(id, spec string) *pb.AppServiceStatus {
	s.t.Helper()
	s.apply(id, spec)
	return s.ready(id)
}

// remove deletes an app and waits until it is gone.
func (s *stack) remove(id, query string) {
	s.t.Helper()
	s.wait(id, "uid="+s.call(http.MethodDelete, id+"?"+query, "").GetUid(), "DELETED")
}

// reach waits until the API shows a state with exactly the given problems.
func (s *stack) reach(id, state string, reasons ...string) (status *pb.AppServiceStatus) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		app, err := s.server.API.GetAppService(s.t.Context(), &pb.GetAppServiceRequest{Environment: "dev", AppServiceId: id})
		require.NoError(c, err)
		status = app.GetStatus()
		require.Equal(c, state, status.GetState().String(), "%v", status)
		require.Equal(c, reasons, reasonsOf(status), "%v", status)
	})
	return status
}

func reasonsOf(status *pb.AppServiceStatus) (reasons []string) {
	for _, problem := range status.GetProblems() {
		reasons = append(reasons, problem.GetReason())
	}
	return reasons
}
