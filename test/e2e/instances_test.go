package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/cluster"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

func (s *stack) instances(id string) []*pb.Instance {
	s.t.Helper()
	var page pb.ListInstancesResponse
	s.server.Call(http.MethodGet, apps+"/"+id+"/instances", "").Into(s.t, &page)
	return page.GetInstances()
}

func (s *stack) instanceNames(id string) (names []string) {
	for instance, err := range s.server.API.Instances(s.t.Context(), &pb.ListInstancesRequest{Environment: "dev", AppServiceId: id, PageSize: 2}) {
		require.NoError(s.t, err)
		names = append(names, instance.GetName())
	}
	return names
}

// grantExec does what the chart's reconciler.allowExec does, and waits until that holds.
func (s *stack) grantExec() {
	s.kubectl("create", "role", "exec", "--verb=create", "--resource=pods/exec,pods/portforward")
	s.kubectl("create", "rolebinding", "exec", "--role=exec", "--user="+reconcilerUser, "--group=system:serviceaccounts:"+s.home())
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		_, err := s.server.API.RunCommand(s.t.Context(), &pb.ExecRequest{Environment: "dev", AppServiceId: "web", Command: []string{"true"}, ValidateOnly: true}, client.Console{})
		require.NoError(c, err)
	})
}

func (s *stack) runIn(instance string, console client.Console, command ...string) (int, error) {
	return s.server.API.RunCommand(testkit.Context(s.t), &pb.ExecRequest{Environment: "dev", AppServiceId: "web", Instance: instance, Command: command}, console)
}

func TestOnlyPodsThatAnAppOwnsAreItsInstances(t *testing.T) {
	s := newStack(t)
	s.patchEnvironment(`{"policy": {"allowExec": true}}`)
	s.deploy("web", `{"image": "app:1", "replicas": 3}`)
	s.grantExec()
	own := s.podNames("web")
	s.kubectl("run", "forged", "--image=app:1", "--labels=berth.dev/app=web,berth.dev/job-of=web")
	s.kubectlApply(`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web-canary", "labels": {"berth.dev/app": "web"}},
		"spec": {"selector": {"matchLabels": {"is": "forged"}}, "template": {"metadata": {"labels": {"is": "forged", "berth.dev/app": "web"}},
		"spec": {"containers": [{"name": "web", "image": "app:1"}]}}}}`)
	s.kubectl("wait", "--for=condition=Available", "deployment/web-canary", "--timeout=90s")

	require.ElementsMatch(t, own, s.instanceNames("web"))
	for _, line := range s.logs("web", new(pb.StreamLogsRequest)) {
		require.Contains(t, own, line.GetInstance())
	}
	s.server.Call(http.MethodGet, apps+"/web:logs?instance=forged", "").Failed(t, http.StatusNotFound, "NOT_FOUND")
	_, err := s.runIn("forged", client.Console{}, "true")
	require.ErrorIs(t, err, client.ErrNotFound)
	_, err = s.server.API.Forward(t.Context(), &pb.PortForwardRequest{Environment: "dev", AppServiceId: "web", Instance: "forged", Port: "80"}, nil)
	require.ErrorIs(t, err, client.ErrNotFound)
}

// podMetricsCRD has the API server serve a metrics server's path.
const podMetricsCRD = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
	"metadata": {"name": "pods.metrics.k8s.io", "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}},
	"spec": {"group": "metrics.k8s.io", "scope": "Namespaced", "names": {"plural": "pods", "singular": "podmetrics", "kind": "PodMetrics"},
	"versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`

func TestAnAdoptedAppHasItsPodsWithTheirUsage(t *testing.T) {
	s := newStack(t)
	s.kubectlApply(shopManifests)
	s.kubectl("rollout", "status", "deployment/web")
	s.apply("web", shopSpec+"}")
	s.ready("web")
	listed := s.instances("web")
	require.Len(t, listed, 3)
	require.EqualValues(t, 1, listed[0].GetRevision())
	require.Nil(t, listed[0].GetUsage())
	require.Len(t, s.logs("web", &pb.StreamLogsRequest{Contains: "starting up"}), 6)

	require.NoError(t, cluster.InstallCRDs(t.Context(), controlPlane.RESTConfig(), []byte(podMetricsCRD)))
	s.kubectl("create", "--raw", "/apis/metrics.k8s.io/v1beta1/namespaces/"+s.namespace+"/pods", "-f", harness.File(t,
		`{"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": {"name": "`+listed[0].GetName()+`"}, "containers": [
		{"usage": {"cpu": "1500000n", "memory": "65536Ki"}}, {"usage": {"cpu": "10m", "memory": "1Mi"}}]}`))
	testkit.EqualProto(t, &pb.InstanceUsage{Cpu: "12m", Memory: "65Mi"}, s.instances("web")[0].GetUsage())
}

func TestCommandsAndConnectionsReachAPodFromAnotherServer(t *testing.T) {
	s := newStack(t)
	s.patchEnvironment(`{"policy": {"allowExec": true}}`)
	s.deploy("web", `{"image": "app:1", "replicas": 1, "ports": [{"name": "http", "containerPort": 8080}]}`)
	s.server = harness.StartServer(t, program("berthd"), s.database)
	_, err := s.runIn("", client.Console{}, "true")
	require.Equal(t, pb.Failure_CLUSTER_REFUSED, client.Reason(err))
	require.ErrorContains(t, err, "reconciler.allowExec")
	s.grantExec()

	data, echoed, complaint := make([]byte, 3<<20), new(bytes.Buffer), new(bytes.Buffer)
	_, _ = rand.Read(data) // It never fails.
	code, err := s.runIn("", client.Console{Stdin: bytes.NewReader(data), Stdout: echoed, Stderr: complaint}, "sh", "-c", "cat; nonsense; exit 3")
	require.NoError(t, err)
	require.Equal(t, 3, code)
	require.True(t, bytes.Equal(data, echoed.Bytes()), "%d of %d bytes came back", echoed.Len(), len(data))
	require.Contains(t, complaint.String(), "nonsense: not found")

	post, response := fmt.Sprintf("POST /upload HTTP/1.1\r\nHost: web\r\nContent-Length: %d\r\n\r\n%s", len(data), data), new(bytes.Buffer)
	target, err := s.server.API.Forward(testkit.Context(t), &pb.PortForwardRequest{Environment: "dev", AppServiceId: "web", Port: "http"}, struct {
		io.Reader
		io.Writer
	}{strings.NewReader(post), response})
	require.NoError(t, err)
	require.EqualValues(t, 8080, target.GetPort())
	require.Contains(t, response.String(), "Port 8080 got POST /upload with 3145728 bytes")

	var history pb.ListAppServiceEventsResponse
	s.server.Call(http.MethodGet, apps+"/web/events?filter=type=EXEC%20OR%20type=PORT_FORWARD", "").Into(t, &history)
	require.Len(t, history.GetEvents(), 2, "what was refused or only checked is no event")
	require.Equal(t, target.GetInstance(), history.GetEvents()[0].GetInstance())
}

func TestACommandWhoseConnectionBreaksHasNoExitCode(t *testing.T) {
	s := newServer(t)
	reconciler, reconnect := s.reconcilerThrough(func(user *clientcmdapi.AuthInfo) { user.Impersonate = reconcilerUser },
		"--server", s.server.GRPC, "--cluster", "local", "--token-file", harness.File(t, harness.Token))
	reconnect()
	reconciler.Await("connected to the server\"")
	s.patchEnvironment(`{"policy": {"allowExec": true}}`)
	s.deploy("web", `{"image": "app:1", "replicas": 1}`)
	s.grantExec()

	output, stdout := io.Pipe()
	go func() {
		_, _ = output.Read(make([]byte, 100)) // The command runs by now.
		reconnect()
	}()
	_, err := s.runIn("", client.Console{Stdout: stdout}, "sh", "-c", "echo running; sleep 200; exit 1")
	require.ErrorContains(t, err, "it is not known how the command ended")
}
