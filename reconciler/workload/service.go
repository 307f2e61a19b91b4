package workload

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// renderService returns nil if the app exposes no port.
func renderService(app *berthv1.AppService) *corev1.Service {
	var ports []corev1.ServicePort
	for _, port := range app.Spec.Ports {
		if ptr.Deref(port.Expose, true) {
			ports = append(ports, renderServicePort(port))
		}
	}
	if len(ports) == 0 {
		return nil
	}
	return &corev1.Service{
		ObjectMeta: objectMeta(app, app.Name),
		Spec:       corev1.ServiceSpec{Selector: selector(app), Ports: ports},
	}
}

func renderServicePort(port berthv1.Port) corev1.ServicePort {
	protocol, number := cmp.Or(port.Protocol, corev1.ProtocolTCP), cmp.Or(port.ServicePort, port.ContainerPort)
	target := intstr.FromInt32(port.ContainerPort)
	if port.Name != "" {
		// By name, old and new pods both get traffic while the number changes.
		target = intstr.FromString(port.Name)
	}
	return corev1.ServicePort{
		Name:        cmp.Or(port.ServicePortName, port.Name, fmt.Sprintf("%s-%d", strings.ToLower(string(protocol)), number)),
		Protocol:    protocol,
		Port:        number,
		TargetPort:  target,
		AppProtocol: port.AppProtocol,
	}
}

var services = kindFor[*corev1.Service, *corev1.ServiceList]{
	hashOf: func(service *corev1.Service) string { return berthv1.Hash(service.Spec) },
	// The API server itself keeps the cluster IP of an update that leaves it out.
	replaceIn: func(next, desired *corev1.Service) { next.Spec = desired.Spec },
}

func serviceAddresses(service *corev1.Service) (addresses []string) {
	for _, port := range service.Spec.Ports {
		addresses = append(addresses, fmt.Sprintf("%s.%s.svc:%d", service.Name, service.Namespace, port.Port))
	}
	return addresses
}
