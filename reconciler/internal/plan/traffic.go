package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/internal/ports"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// move is a port that has another number in the new pods than in some old ones.
type move struct {
	// exposed is its index among the Service's ports.
	exposed  int
	from, to corev1.ContainerPort
}

// followServingPods keeps traffic on pods that can answer it, while old and new ones listen on different
// ports. It says whether the traffic is on old pods, which must then stay until the new ones can take it.
func (p *planner) followServingPods(desired []child.Object, changesPods bool) (onOldPods bool) {
	service := child.First[*corev1.Service](desired)
	if service == nil {
		return false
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
		onOldPods = p.selectServingPods(service, all, movesOf)
	}
	// A route to a port that the old pods have nothing like waits until they have gone.
	if p.holdsRoutes {
		p.keepLiveRoutes(desired)
	}
	p.keepOldServicePorts(service, all, changesPods || !p.seen.Stable().IsRolledOut())
	return onOldPods
}

// selectServingPods has the Service select one ReplicaSet and target its ports, as no one
// target fits both old and new pods. That is the new one from when all its pods are available.
func (p *planner) selectServingPods(service *corev1.Service, all []move, movesOf map[*appsv1.ReplicaSet][]move) (isOld bool) {
	const hash = appsv1.DefaultDeploymentUniqueLabelKey
	w, live := p.seen.Stable(), ptr.Deref(child.As[*corev1.Service](p.seen.Live(service)), corev1.Service{})
	// New pods that have proved themselves come first, then old ones by how many are ready, then any other that is ready.
	rank := func(set *appsv1.ReplicaSet) int32 {
		isSelected, status := live.Spec.Selector[hash] == set.Spec.Template.Labels[hash], set.Status
		if available := w.Available(set, p.seen.Time); len(movesOf[set]) == 0 && available > 0 && (isSelected || available >= ptr.Deref(set.Spec.Replicas, 1)) &&
			len(snapshot.RestartingContainers(p.seen.Time, w.PodsOf(set)...)) == 0 {
			return math.MaxInt32
		}
		if len(movesOf[set]) == 0 {
			return min(status.ReadyReplicas, 1)
		}
		return 2 * status.ReadyReplicas
	}
	serving := slices.MaxFunc(w.Active(), func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(rank(a), rank(b)) })
	if rank(serving) == 0 {
		return false
	}
	service.Spec.Selector = labels.Merge(service.Spec.Selector, labels.Set{hash: serving.Spec.Template.Labels[hash]})
	for _, m := range movesOf[serving] {
		service.Spec.Ports[m.exposed].TargetPort = intstr.FromInt32(m.from.ContainerPort)
	}
	// The traffic has moved only once the live Service says so, and its write may be held back or refused.
	if selected := live.Spec.Selector[hash]; selected != "" || live.Name == "" {
		return len(movesOf[serving]) > 0 || selected != service.Spec.Selector[hash]
	}
	targetsOldPort := func(m move) bool { return slices.ContainsFunc(live.Spec.Ports, move{from: m.from}.isTargetOf) }
	return len(movesOf[serving]) > 0 || slices.ContainsFunc(all, targetsOldPort)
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
func (p *planner) keepOldServicePorts(service *corev1.Service, moves []move, rollingOut bool) {
	for _, old := range p.livePorts(service) {
		i := slices.IndexFunc(moves, func(m move) bool { return m.isTargetOf(old) })
		taken := slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return port.Port == old.Port && port.Protocol == old.Protocol || port.Name == ""
		})
		// A route can lag behind its spec, as when the cluster refuses the new one.
		isNeeded := i >= 0 || p.holdsRoutes || rollingOut && p.isRouted(service.Name, old.Port)
		if taken || !isNeeded {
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

// isRouted reports whether one of the app's live routes leads to a port of a Service.
func (p *planner) isRouted(service string, port int32) bool {
	isPath := func(path networkingv1.HTTPIngressPath) bool {
		return path.Backend.Service != nil && path.Backend.Service.Name == service && path.Backend.Service.Port.Number == port
	}
	isBackend := func(backend gatewayv1.HTTPBackendRef) bool {
		return string(backend.Name) == service && ptr.Deref(backend.Port, 0) == port
	}
	for _, object := range p.seen.Objects {
		switch live := object.(type) {
		case *networkingv1.Ingress:
			if slices.ContainsFunc(live.Spec.Rules, func(rule networkingv1.IngressRule) bool {
				return rule.HTTP != nil && slices.ContainsFunc(rule.HTTP.Paths, isPath)
			}) {
				return true
			}
		case *gatewayv1.HTTPRoute:
			if slices.ContainsFunc(live.Spec.Rules, func(rule gatewayv1.HTTPRouteRule) bool { return slices.ContainsFunc(rule.BackendRefs, isBackend) }) {
				return true
			}
		}
	}
	return false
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
