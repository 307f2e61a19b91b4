package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func routedOn(port, image, more string) string {
	return `{"image": "` + image + `", "ports": [{"containerPort": ` + port + `}], "routes": [{"host": "a.example.com"}]` + more + `}`
}

func (s *stack) requireRouteWorks(msgAndArgs ...any) {
	s.t.Helper()
	require.Equal(s.t, map[string]bool{"a.example.com/": true}, s.workingRoutes("web"), msgAndArgs...)
}

func TestOldPodsKeepTheirRouteWhileAnUnnamedPortMoves(t *testing.T) {
	s := newStack(t)
	s.deploy("web", routedOn("80", "app", ""))
	for _, image := range []string{"app:sim-never-ready", "app:2"} {
		s.apply("web", routedOn("8080", image, ""))
		s.settle()
		s.requireRouteWorks(image)
	}
	s.ready("web")
	require.Equal(t, []corev1.ServicePort{{Name: "port-8080", Protocol: "TCP", Port: 8080, TargetPort: intstr.FromInt32(8080)}}, read[corev1.Service](s, "web").Spec.Ports)
}

// To Kubernetes, a write that is refused is the same as a reconciler that has stopped just before it.
func TestAnOldPodStaysUntilTheTrafficHasLeftItsPort(t *testing.T) {
	for name, refuse := range map[string]func(*stack) (allow func()){
		"the halt is never written": func(s *stack) func() {
			return s.refuseUpdates("apps", "deployments", "has(object.spec.paused)", "patch", "deployment/web", `--patch={"spec": {"paused": true}}`)
		},
		"the Service is never switched": func(s *stack) func() {
			return s.refuseUpdates("", "services", "object.spec.ports.exists(p, p.targetPort == 8080)",
				"patch", "service/web", `--patch={"spec": {"ports": [{"port": 80, "targetPort": 8080}]}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t)
			s.deploy("web", routedOn("80", "app:1", `, "replicas": 1`))
			old, allow := s.podNames("web")[0], refuse(s)

			s.apply("web", routedOn("8080", "app:2", `, "replicas": 1`))
			var status appsv1.DeploymentStatus
			testkit.Eventually(t, func(c *assert.CollectT) {
				status = s.deployment("web").Status
				require.True(c, status.ReadyReplicas == 2 || !slices.Contains(s.podNames("web"), old), "the new pod is not ready yet")
			})
			require.Contains(t, s.podNames("web"), old)
			require.EqualValues(t, 1, status.AvailableReplicas, "the old pod goes as soon as the new one is available")
			s.requireRouteWorks()

			allow()
			s.patch("web", `{"replicas": 2}`)
			s.reach("web", "READY")
			require.Zero(t, s.deployment("web").Spec.MinReadySeconds)
			require.Empty(t, s.get("web").GetStatus().GetRepairs())
			s.requireRouteWorks()
		})
	}
}

func TestAnAppThatIsOrphanedWhileItsPortMovesKeepsThePodsThatServe(t *testing.T) {
	s := newStack(t)
	s.deploy("web", routedOn("80", "app:1", ""))
	before, pods := s.deployment("web").Spec, s.podNames("web")
	s.apply("web", routedOn("8080", "app:sim-never-ready", ""))
	s.kubectl("wait", "deployment/web", "--for=jsonpath={.spec.paused}=true", "--timeout=80s")

	s.remove("web", "orphan=true")
	require.Equal(t, before, s.deployment("web").Spec)
	require.Equal(t, map[string]string{berthv1.LabelApp: "web"}, read[corev1.Service](s, "web").Spec.Selector)
	testkit.Eventually(t, func(c *assert.CollectT) { require.Equal(c, pods, s.podNames("web")) })
	s.requireRouteWorks()
}
