package e2e

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/cluster"
	"berth.dev/berth/internal/testkit"
)

var gatewayAPI = sync.OnceValue(func() error {
	ctx := context.Background()
	module, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api").Output()
	if err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "config/crd/standard/gateway.networking.k8s.io_httproutes.yaml"))
	if err != nil {
		return err
	}
	return cluster.InstallCRDs(ctx, controlPlane.RESTConfig(), manifest)
})

// installGatewayAPI gives the shared cluster the HTTPRoute kind.
func installGatewayAPI(t *testing.T) { require.NoError(t, gatewayAPI()) }

func (s *stack) patchEnvironment(patch string) {
	s.t.Helper()
	s.server.Call(http.MethodPatch, "/v1/environments/dev", patch).Into(s.t, new(pb.Environment))
}

// answerRoutes does a Gateway's part, and gives its verdict on every route.
func (s *stack) answerRoutes(accepted, why string) {
	for route := range strings.FieldsSeq(s.kubectl("get", "httproutes", "-o", "name")) {
		s.kubectl("patch", route, "--subresource=status", "--type=merge", "-p", `{"status": {"parents": [{"parentRef": {"name": "public"}, "controllerName": "example.com/gateway",
			"conditions": [{"type": "Accepted", "status": "`+accepted+`", "reason": "`+why+`", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}]}}`)
	}
}

// This test is not parallel, so that it starts with no Gateway API, unless -count repeats it.
func TestRoutesFollowTheEnvironmentsRouting(t *testing.T) {
	s := newSerialStack(t)
	status := s.deploy("web", `{"image": "app", "ports": [{"name": "http", "containerPort": 8080, "servicePort": 80}, {"containerPort": 9000}],
		"routes": [{"host": "shop.example.com", "tlsSecret": "shop"}, {"host": "admin.example.com", "path": "/ui", "port": 9000}]}`)
	require.Equal(t, []string{
		"https://shop.example.com/", "http://admin.example.com/ui", "web." + s.namespace + ".svc:80", "web." + s.namespace + ".svc:9000",
	}, status.GetAddresses())
	pods := s.podNames("web")
	require.EqualValues(t, 80, read[networkingv1.Ingress](s, "web").Spec.Rules[0].HTTP.Paths[0].Backend.Service.Port.Number)

	s.patchEnvironment(`{"routing": {"ingressClass": "internal"}}`)
	until(s, "web", func(c *assert.CollectT, ingress *networkingv1.Ingress) {
		require.Equal(c, new("internal"), ingress.Spec.IngressClassName)
	})
	s.reach("web", "READY", "MISSING_SECRET", "MISSING_INGRESS_CLASS")

	s.patchEnvironment(`{"routing": {"gateway": {"name": "public", "namespace": "edge"}}}`)
	if _, err := s.tryKubectl("get", "crd", "httproutes.gateway.networking.k8s.io"); err != nil {
		s.reach("web", "FAILED", "ROUTING_UNAVAILABLE")
		read[networkingv1.Ingress](s, "web")
	}
	installGatewayAPI(t)
	absent[networkingv1.Ingress](s, "web")
	s.reach("web", "READY", "ADDRESS_PENDING", "ADDRESS_PENDING")
	s.answerRoutes("False", "NotAllowedByListeners")
	require.Contains(t, s.reach("web", "FAILED", "ROUTE_REJECTED", "ROUTE_REJECTED").GetProblems()[0].GetMessage(), "NotAllowedByListeners")
	s.answerRoutes("True", "Accepted")
	s.reach("web", "READY")
	require.ElementsMatch(t, []string{"public/shop.example.com", "public/admin.example.com"}, strings.Fields(
		s.kubectl("get", "httproutes", "-o", `jsonpath={range .items[*]}{.spec.parentRefs[0].name}/{.spec.hostnames[0]} {end}`)))
	s.requireQuiet()

	s.patch("web", `{"routes": null}`)
	s.ready("web")
	testkit.Eventually(t, func(c *assert.CollectT) {
		left, _ := s.tryKubectl("get", "httproutes", "-o", "name")
		require.Empty(c, left)
	})
	require.Equal(t, pods, s.podNames("web"))
}

func TestAServiceChangesInPlace(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app", "ports": [{"name": "dns", "containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}]}`)
	original := read[corev1.Service](s, "web")

	s.patch("web", `{"service": {"type": "NodePort", "annotations": {"lb": "internal"}}}`)
	s.ready("web")
	nodePort := read[corev1.Service](s, "web").Spec.Ports[0].NodePort
	s.patch("web", `{"service": {"type": "LoadBalancer"}, "ports": [{"name": "dns", "containerPort": 53, "servicePortName": "renamed"}]}`)
	s.ready("web")
	service := read[corev1.Service](s, "web")
	require.Equal(t, nodePort, service.Spec.Ports[0].NodePort)
	require.Equal(t, "internal", service.Annotations["lb"])

	s.kubectl("patch", "service", "web", "--subresource=status", "-p", `{"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example.com"}]}}}`)
	s.kubectl("wait", "appservice/web", "--for=jsonpath={.status.addresses[0]}=lb.example.com:53", "--timeout=80s")

	s.patch("web", `{"service": null}`)
	s.ready("web")
	service = read[corev1.Service](s, "web")
	require.Equal(t, original.Spec.ClusterIP, service.Spec.ClusterIP)
	require.Zero(t, service.Spec.Ports[0].NodePort)
	require.NotContains(t, service.Annotations, "lb")

	s.server.Call(http.MethodPatch, apps+"/web", `{"spec": {"service": {"headless": true}}}`).
		Failed(t, http.StatusBadRequest, "INVALID_FIELD", "spec.service.headless")
	s.patch("web", `{"service": {"headless": true, "name": "peers"}}`)
	s.ready("web")
	require.Equal(t, corev1.ClusterIPNone, read[corev1.Service](s, "peers").Spec.ClusterIP)
	absent[corev1.Service](s, "web")

	// Two writes that the API allows can reach the cluster as one that it would not.
	s.reconciler.Stop()
	s.patch("web", `{"service": {"enabled": false}}`)
	s.patch("web", `{"service": {"enabled": true, "headless": false}}`)
	s.startReconciler()
	s.ready("web")
	require.NotEqual(t, corev1.ClusterIPNone, read[corev1.Service](s, "peers").Spec.ClusterIP)
}

func TestOldPodsKeepServingWhileAPortIsRenamedOrRenumbered(t *testing.T) {
	s := newStack(t)
	for _, port := range []string{`{"name": "http", "containerPort": 81, "servicePort": 80}`, `{"name": "web", "containerPort": 80}`} {
		s.deploy("web", `{"image": "app", "ports": [{"name": "http", "containerPort": 80}]}`)
		s.apply("web", `{"image": "app:sim-never-ready", "ports": [`+port+`]}`)
		s.reach("web", "PROGRESSING")
		s.settle()
		var slices discoveryv1.EndpointSliceList
		require.NoError(t, kube.List(t.Context(), &slices, client.InNamespace(s.namespace)))
		serving := 0
		for _, slice := range slices.Items {
			for _, endpoint := range slice.Endpoints {
				if *endpoint.Conditions.Ready && len(slice.Ports) == 1 && *slice.Ports[0].Port == 80 {
					serving++
				}
			}
		}
		require.Equal(t, 2, serving, port)
	}
}
