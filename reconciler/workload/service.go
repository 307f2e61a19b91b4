package workload

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func renderService(app *berthv1.AppService) []client.Object {
	if !hasService(app) {
		return nil
	}
	settings := ptr.Deref(app.Spec.Service, berthv1.Service{})
	service := &corev1.Service{
		ObjectMeta: objectMeta(app, serviceName(app)),
		Spec: corev1.ServiceSpec{
			Type:                     cmp.Or(settings.Type, corev1.ServiceTypeClusterIP),
			Selector:                 selector(app),
			SessionAffinity:          settings.SessionAffinity,
			ExternalTrafficPolicy:    settings.ExternalTrafficPolicy,
			InternalTrafficPolicy:    settings.InternalTrafficPolicy,
			LoadBalancerSourceRanges: settings.LoadBalancerSourceRanges,
			PublishNotReadyAddresses: ptr.Deref(settings.PublishNotReadyAddresses, false),
		},
	}
	maps.Copy(service.Annotations, withoutBerthKeys(settings.Annotations))
	if settings.Headless {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	for _, port := range exposedPorts(app) {
		service.Spec.Ports = append(service.Spec.Ports, renderServicePort(port))
	}
	return []client.Object{service}
}

func hasService(app *berthv1.AppService) bool {
	return ptr.Deref(ptr.Deref(app.Spec.Service, berthv1.Service{}).Enabled, len(exposedPorts(app)) > 0)
}

func serviceName(app *berthv1.AppService) string {
	return cmp.Or(ptr.Deref(app.Spec.Service, berthv1.Service{}).Name, app.Name)
}

func exposedPorts(app *berthv1.AppService) []berthv1.Port {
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
		Name:        cmp.Or(port.ServicePortName, port.Name, fmt.Sprintf("%s-%d", strings.ToLower(string(protocol)), number)),
		Protocol:    protocol,
		Port:        number,
		TargetPort:  target,
		NodePort:    port.NodePort,
		AppProtocol: port.AppProtocol,
	}
}

// bridgePortNames has the Service target a port by number while some pod does
// not know it by name. Renaming a port would otherwise cut off the old pods.
func bridgePortNames(app *berthv1.AppService, service *corev1.Service, template *corev1.PodSpec, pods []corev1.Pod) {
	declared := portsOf(template)
	for i, port := range exposedPorts(app) {
		isNamed := func(has corev1.ContainerPort) bool { return has.Name == port.Name }
		lacksName := func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(portsOf(&pod.Spec), isNamed)
		}
		// A podPatch can give an earlier container's port the same name, and the first one wins.
		first := slices.IndexFunc(declared, isNamed)
		if first >= 0 && declared[first].ContainerPort != port.Number || slices.ContainsFunc(pods, lacksName) {
			service.Spec.Ports[i].TargetPort = intstr.FromInt32(port.Number)
		}
	}
}

func portsOf(pod *corev1.PodSpec) (ports []corev1.ContainerPort) {
	for _, c := range pod.Containers {
		ports = append(ports, c.Ports...)
	}
	return ports
}

var services = kindFor[*corev1.Service, *corev1.ServiceList]{
	hashOf: func(service *corev1.Service) string { return berthv1.Hash(service.Spec) },
	// The API server itself keeps the cluster IP of an update that leaves it out.
	replaceIn: func(next, desired *corev1.Service) {
		before := next.Spec
		next.Spec = desired.Spec
		if next.Spec.Type == corev1.ServiceTypeLoadBalancer {
			next.Spec.LoadBalancerClass = before.LoadBalancerClass // Admission sets it, and it cannot change.
		}
		if next.Spec.Type != corev1.ServiceTypeClusterIP {
			keepNodePorts(next.Spec.Ports, before.Ports)
		}
	},
	mustRecreate: func(live, desired *corev1.Service) bool {
		return live.Spec.ClusterIP != "" && (live.Spec.ClusterIP == corev1.ClusterIPNone) != (desired.Spec.ClusterIP == corev1.ClusterIPNone)
	},
}

// keepNodePorts covers a port that is renamed. The API server keeps node ports by name only.
func keepNodePorts(ports, before []corev1.ServicePort) {
	for _, old := range before {
		claimed := slices.ContainsFunc(ports, func(port corev1.ServicePort) bool { return port.NodePort == old.NodePort && port.Port != old.Port })
		for i, port := range ports {
			if !claimed && port.NodePort == 0 && port.Port == old.Port && port.Protocol == old.Protocol {
				ports[i].NodePort = old.NodePort
			}
		}
	}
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
