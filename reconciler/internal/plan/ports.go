package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
)

// keepPortNames keeps a Service's ports working while their names change.
func (p *planner) keepPortNames(desired []child.Object) {
	service := child.First[*corev1.Service](desired)
	if service == nil {
		return
	}
	declared := render.PortsOf(&child.First[*appsv1.Deployment](desired).Spec.Template.Spec)
	for i, port := range render.ExposedPorts(p.app) {
		exposed := &service.Spec.Ports[i]
		// A mesh reads a protocol from a name such as tcp-80, so one that is live must not change unasked.
		withProtocol := fmt.Sprintf("%s-%d", strings.ToLower(string(exposed.Protocol)), exposed.Port)
		isLive := func(live corev1.ServicePort) bool { return live.Name == withProtocol && live.Port == exposed.Port }
		if port.Name+port.ServicePortName == "" && slices.ContainsFunc(p.livePorts(service), isLive) {
			exposed.Name = withProtocol
		}
		// The target is a number while some pod has that and lacks the name. A rename would otherwise cut it off.
		isNamed := func(has corev1.ContainerPort) bool { return has.Name == port.Name }
		lacksName := func(pod corev1.Pod) bool {
			has := render.PortsOf(&pod.Spec)
			return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning &&
				!slices.ContainsFunc(has, isNamed) && declares(has, corev1.ContainerPort{ContainerPort: port.Number, Protocol: port.Protocol})
		}
		// A podPatch can give an earlier container's port the same name, and the first one wins.
		first := slices.IndexFunc(declared, isNamed)
		if first >= 0 && declared[first].ContainerPort != port.Number || slices.ContainsFunc(p.seen.Stable().Pods, lacksName) {
			exposed.TargetPort = intstr.FromInt32(port.Number)
		}
	}
}

func (p *planner) livePorts(service *corev1.Service) []corev1.ServicePort {
	if live := child.As[*corev1.Service](p.seen.Live(service)); live != nil {
		return live.Spec.Ports
	}
	return nil
}

// declares reports whether a Service could reach a port, by its name or its number, in a pod with these.
func declares(all []corev1.ContainerPort, wanted corev1.ContainerPort) bool {
	return slices.ContainsFunc(all, func(has corev1.ContainerPort) bool {
		return sameProtocol(has.Protocol, wanted.Protocol) && (has.ContainerPort == wanted.ContainerPort || has.Name != "" && has.Name == wanted.Name)
	})
}

func sameProtocol(a, b corev1.Protocol) bool {
	return cmp.Or(a, corev1.ProtocolTCP) == cmp.Or(b, corev1.ProtocolTCP)
}
