package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/internal/ports"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
)

// move is a port that has another number in the new pods than in some old ones.
type move struct {
	// exposed is its index among the Service's ports.
	exposed  int
	from, to corev1.ContainerPort
}

// followServingPods keeps traffic on pods that can answer it, while old and new ones listen on different ports.
func (p *planner) followServingPods(desired []child.Object) {
	service := child.First[*corev1.Service](desired)
	if service == nil {
		return
	}
	template := &child.First[*appsv1.Deployment](desired).Spec.Template.Spec
	var all []move
	movesOf := map[*appsv1.ReplicaSet][]move{}
	for _, set := range p.seen.Stable().Active() {
		moves, added := p.comparePorts(&set.Spec.Template.Spec, template)
		all, movesOf[set] = append(all, moves...), moves
		p.holdsRoutes = p.holdsRoutes || set.Status.ReadyReplicas > 0 && p.routesTo(added)
	}
	if len(all) > 0 {
		var numbers []string
		for _, m := range all {
			numbers = append(numbers, fmt.Sprint(m.from.ContainerPort))
		}
		metadata.Annotate(service, child.AnnotationOldPorts, strings.Join(numbers, " "))
		selectServingPods(service, p.seen.Stable().Active(), movesOf)
	}
	// A route to a port that the old pods have nothing like waits until they have gone.
	if p.holdsRoutes {
		p.keepLiveRoutes(desired)
	}
	p.keepOldServicePorts(service, all)
}

// selectServingPods has the Service select only the ReplicaSet with the most available
// pods, and target its ports. No one target would fit both the old pods and the new.
func selectServingPods(service *corev1.Service, sets []*appsv1.ReplicaSet, movesOf map[*appsv1.ReplicaSet][]move) {
	serving := slices.MaxFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(cmp.Compare(a.Status.AvailableReplicas, b.Status.AvailableReplicas),
			cmp.Compare(min(a.Status.ReadyReplicas, 1), min(b.Status.ReadyReplicas, 1)), cmp.Compare(len(movesOf[b]), len(movesOf[a])))
	})
	if serving.Status.ReadyReplicas == 0 {
		return
	}
	const hash = appsv1.DefaultDeploymentUniqueLabelKey
	service.Spec.Selector = labels.Merge(service.Spec.Selector, labels.Set{hash: serving.Spec.Template.Labels[hash]})
	for _, m := range movesOf[serving] {
		service.Spec.Ports[m.exposed].TargetPort = intstr.FromInt32(m.from.ContainerPort)
	}
}

// comparePorts pairs each exposed port that old pods lack with one that only they have.
// It also returns those that are left without a partner.
func (p *planner) comparePorts(old, next *corev1.PodSpec) (moves []move, added []berthv1.Port) {
	main := cmp.Or(render.MainOf(p.app, old), &old.Containers[0])
	dropped := slices.DeleteFunc(slices.Clone(main.Ports), func(port corev1.ContainerPort) bool { return declares(render.PortsOf(next), port) })
	for i, port := range render.ExposedPorts(p.app) {
		to := corev1.ContainerPort{Name: port.Name, ContainerPort: port.Number, Protocol: port.Protocol}
		switch j := slices.IndexFunc(dropped, func(from corev1.ContainerPort) bool {
			return sameProtocol(from.Protocol, to.Protocol) && p.wasExposed(from)
		}); {
		case declares(render.PortsOf(old), to):
		case j < 0:
			added = append(added, port)
		default:
			moves, dropped = append(moves, move{i, dropped[j], to}), slices.Delete(dropped, j, j+1)
		}
	}
	return moves, added
}

// wasExposed reports whether the live Service leads to an old port, or did when this rollout
// began. One that was kept off it, such as a port for debugging, must never get the app's traffic.
func (p *planner) wasExposed(old corev1.ContainerPort) bool {
	for _, object := range p.seen.Objects {
		if live, ok := object.(*corev1.Service); ok && (slices.ContainsFunc(live.Spec.Ports, move{from: old}.isTargetOf) ||
			slices.Contains(strings.Fields(live.Annotations[child.AnnotationOldPorts]), fmt.Sprint(old.ContainerPort))) {
			return true
		}
	}
	return false
}

func (m move) isTargetOf(port corev1.ServicePort) bool {
	target := corev1.ContainerPort{Name: port.TargetPort.StrVal, ContainerPort: port.TargetPort.IntVal, Protocol: port.Protocol}
	return declares([]corev1.ContainerPort{m.from, m.to}, target)
}

// keepOldServicePorts lets callers and held routes use a port's old number, until the rollout is over.
func (p *planner) keepOldServicePorts(service *corev1.Service, moves []move) {
	for _, old := range p.livePorts(service) {
		i := slices.IndexFunc(moves, func(m move) bool { return m.isTargetOf(old) })
		taken := slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return port.Port == old.Port && port.Protocol == old.Protocol || port.Name == ""
		})
		if taken || i < 0 && !p.holdsRoutes {
			continue
		}
		if i >= 0 {
			old.TargetPort = service.Spec.Ports[moves[i].exposed].TargetPort
		}
		if old.Name == "" || slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Name == old.Name }) {
			old.Name = "old-" + ports.DefaultName(old.Port, string(old.Protocol))
		}
		if service.Spec.Type == corev1.ServiceTypeClusterIP || slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.NodePort == old.NodePort }) {
			old.NodePort = 0
		}
		service.Spec.Ports = append(service.Spec.Ports, old)
	}
}

// routesTo reports whether a route leads to one of some ports.
func (p *planner) routesTo(some []berthv1.Port) bool {
	return slices.ContainsFunc(p.app.Spec.Routes, func(route berthv1.Route) bool {
		port, _ := render.RoutePort(p.app, route) // The app has been rendered, so each route has one.
		return slices.ContainsFunc(some, func(other berthv1.Port) bool { return other.ContainerPort == port.ContainerPort })
	})
}

func (p *planner) keepLiveRoutes(desired []child.Object) {
	for _, object := range desired {
		switch live := p.seen.Live(object).(type) {
		case *networkingv1.Ingress:
			held := child.As[*networkingv1.Ingress](object)
			held.Spec.Rules, held.Spec.TLS = live.Spec.Rules, live.Spec.TLS
		case *gatewayv1.HTTPRoute:
			child.As[*gatewayv1.HTTPRoute](object).Spec.Rules = live.Spec.Rules
		}
	}
}
