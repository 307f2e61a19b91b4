package render

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/ports"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
)

func renderService(app *berthv1.AppService) []child.Object {
	if !hasService(app) {
		return nil
	}
	settings := ptr.Deref(app.Spec.Service, berthv1.Service{})
	service := &corev1.Service{
		ObjectMeta: objectMeta(app, ServiceName(app)),
		Spec: corev1.ServiceSpec{
			Type:                     cmp.Or(settings.Type, corev1.ServiceTypeClusterIP),
			Selector:                 Selector(app),
			SessionAffinity:          settings.SessionAffinity,
			ExternalTrafficPolicy:    settings.ExternalTrafficPolicy,
			InternalTrafficPolicy:    settings.InternalTrafficPolicy,
			LoadBalancerSourceRanges: settings.LoadBalancerSourceRanges,
			PublishNotReadyAddresses: ptr.Deref(settings.PublishNotReadyAddresses, false),
		},
	}
	maps.Copy(service.Annotations, metadata.WithoutBerthKeys(settings.Annotations))
	if settings.Headless {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	for _, port := range ExposedPorts(app) {
		service.Spec.Ports = append(service.Spec.Ports, renderServicePort(port))
	}
	return []child.Object{service}
}

func hasService(app *berthv1.AppService) bool {
	return ptr.Deref(ptr.Deref(app.Spec.Service, berthv1.Service{}).Enabled, len(ExposedPorts(app)) > 0)
}

// ServiceName returns the name of the app's Service.
func ServiceName(app *berthv1.AppService) string {
	return cmp.Or(ptr.Deref(app.Spec.Service, berthv1.Service{}).Name, app.Name)
}

// ExposedPorts returns the ports that are on the Service, in its order.
func ExposedPorts(app *berthv1.AppService) []berthv1.Port {
	return slices.DeleteFunc(slices.Clone(app.Spec.Ports), func(port berthv1.Port) bool { return !ptr.Deref(port.Expose, true) })
}

func renderServicePort(port berthv1.Port) corev1.ServicePort {
	protocol, number := cmp.Or(port.Protocol, corev1.ProtocolTCP), cmp.Or(port.ServicePort, port.Number)
	target := intstr.FromInt32(port.Number)
	if port.Name != "" {
		// By name, old and new pods both get traffic while the number changes.
		target = intstr.FromString(port.Name)
	}
	return corev1.ServicePort{
		Name:        cmp.Or(port.ServicePortName, port.Name, ports.DefaultName(number, string(protocol))),
		Protocol:    protocol,
		Port:        number,
		TargetPort:  target,
		NodePort:    port.NodePort,
		AppProtocol: port.AppProtocol,
	}
}

// PortsOf returns the ports of all of a pod's containers.
func PortsOf(pod *corev1.PodSpec) (all []corev1.ContainerPort) {
	for _, c := range pod.Containers {
		all = append(all, c.Ports...)
	}
	return all
}
