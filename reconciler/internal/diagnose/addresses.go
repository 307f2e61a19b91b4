package diagnose

import (
	"cmp"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/render"
)

func (p Pass) addresses() (addresses []string) {
	if plan.ChildOf[*networkingv1.Ingress](p.Plan).Exists() || plan.ChildOf[*gatewayv1.HTTPRoute](p.Plan).Exists() {
		addresses = render.RouteAddresses(p.App)
	}
	if service := plan.ChildOf[*corev1.Service](p.Plan); service.Exists() {
		addresses = append(addresses, serviceAddresses(child.As[*corev1.Service](service.Live))...)
	}
	return addresses
}

func serviceAddresses(service *corev1.Service) (addresses []string) {
	var hosts []string
	for _, balancer := range service.Status.LoadBalancer.Ingress {
		hosts = append(hosts, cmp.Or(balancer.Hostname, balancer.IP))
	}
	for _, host := range append(hosts, service.Name+"."+service.Namespace+".svc") {
		if len(service.Spec.Ports) == 0 {
			addresses = append(addresses, host)
		}
		for _, port := range service.Spec.Ports {
			if address := net.JoinHostPort(host, strconv.Itoa(int(port.Port))); !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}
