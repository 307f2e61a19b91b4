package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/specgen"
)

// This is a sample of the planner's property test, on the real controllers.
func TestAnEditThatNeverTurnsReadyLeavesRoutesWorkingAndCanBeTakenBack(t *testing.T) {
	s := newStack(t)
	s.prepareForRandomApps()
	g := specgen.NewRunnable(t)
	var accepted int
	for sequence := range 3 {
		id, app := fmt.Sprint("app-", sequence), g.RoutedApp()
		put := func(app *pb.AppService, image string) testkit.Response {
			app = proto.CloneOf(app)
			specgen.KeepApart(id, app)
			// Pods that stop before others start, and none at all, leave nothing to reach.
			app.Spec.Image, app.Spec.Storage, app.Spec.Autoscaling, app.Spec.Replicas = image, nil, nil, new(int32(1))
			app.Spec.Rollout = &pb.Rollout{MinReadySeconds: new(int32(0)), DrainSeconds: new(int32(0))}
			return s.put(id, app)
		}
		for put(app, "app").Code != http.StatusOK {
			app = g.RoutedApp()
		}
		s.ready(id)
		pods, routes := s.podNames(id), s.workingRoutes(id)
		require.NotEmpty(t, routes)
		for range 2 {
			if put(g.Edit(app), "app:sim-never-ready").Code != http.StatusOK {
				continue
			}
			accepted++
			s.settle()
			for route, works := range s.workingRoutes(id) {
				require.True(t, works || !routes[route], "%s of %v", route, s.get(id).GetSpec())
			}
			put(app, "app").App(t)
			s.ready(id)
			require.Equal(t, pods, s.podNames(id))
		}
	}
	require.Greater(t, accepted, 2)
}

// workingRoutes says for each route whether it leads to ready endpoints, all on a port that their pod has.
func (s *stack) workingRoutes(id string) map[string]bool {
	var ingress networkingv1.Ingress
	require.NoError(s.t, client.IgnoreNotFound(kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: id}, &ingress)))
	routes := map[string]bool{}
	for _, rule := range ingress.Spec.Rules {
		for _, path := range rule.HTTP.Paths {
			reached := s.reached(path.Backend.Service)
			routes[rule.Host+path.Path] = len(reached) > 0 && !slices.Contains(reached, false)
		}
	}
	return routes
}

func (s *stack) reached(backend *networkingv1.IngressServiceBackend) (listening []bool) {
	ports := read[corev1.Service](s, backend.Name).Spec.Ports
	name := ports[slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return p.Port == backend.Port.Number && p.Protocol == "TCP" })].Name
	var all discoveryv1.EndpointSliceList
	require.NoError(s.t, kube.List(s.t.Context(), &all, client.InNamespace(s.namespace), client.MatchingLabels{discoveryv1.LabelServiceName: backend.Name}))
	for _, slice := range all.Items {
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool { return *p.Name == name })
		for _, endpoint := range slice.Endpoints {
			if i >= 0 && *endpoint.Conditions.Ready {
				listening = append(listening, slices.ContainsFunc(read[corev1.Pod](s, endpoint.TargetRef.Name).Spec.Containers, func(c corev1.Container) bool {
					return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == *slice.Ports[i].Port })
				}))
			}
		}
	}
	return listening
}
