package workload

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// serviceLegacy is what a spec need not say of a Service. Dropping it could move
// traffic, or open a load balancer to everyone.
func serviceLegacy(live *corev1.Service) *corev1.ServiceSpec {
	legacy := live.Spec.DeepCopy()
	legacy.Type, legacy.Ports, legacy.LoadBalancerClass, legacy.HealthCheckNodePort = "", nil, nil, 0
	legacy.ClusterIP, legacy.ClusterIPs = "", nil
	for _, port := range live.Spec.Ports {
		legacy.Ports = append(legacy.Ports, corev1.ServicePort{Name: port.Name, Port: port.Port, Protocol: port.Protocol, TargetPort: port.TargetPort})
	}
	return legacy
}

func (p *pass) honourService(legacy *corev1.ServiceSpec, desired *corev1.Service) {
	// The selector stays while it finds the app's pods and not its jobs', which lack every key of spec.selector.
	pods := as[*appsv1.Deployment](childOf[*appsv1.Deployment](p).desired).Spec.Template.Labels
	if !selects(legacy.Selector, pods) || !slices.ContainsFunc(slices.Collect(maps.Keys(selector(p.app))), func(key string) bool {
		_, shared := legacy.Selector[key]
		return shared
	}) {
		legacy.Selector = nil
	}
	// A setting that the spec names wins, and the adopted one waits behind it. Otherwise
	// a rollback to a spec that leaves out the source ranges would let everyone in.
	spec, named := *legacy, ptr.Deref(p.app.Spec.Service, berthv1.Service{})
	spec.SessionAffinity = cmp.Or(named.SessionAffinity, spec.SessionAffinity)
	spec.ExternalTrafficPolicy = cmp.Or(named.ExternalTrafficPolicy, spec.ExternalTrafficPolicy)
	spec.InternalTrafficPolicy = cmp.Or(named.InternalTrafficPolicy, spec.InternalTrafficPolicy)
	spec.PublishNotReadyAddresses = ptr.Deref(named.PublishNotReadyAddresses, spec.PublishNotReadyAddresses)
	if len(named.LoadBalancerSourceRanges) > 0 {
		spec.LoadBalancerSourceRanges = named.LoadBalancerSourceRanges
	}
	spec.Type, spec.Ports, spec.ClusterIP = desired.Spec.Type, desired.Spec.Ports, desired.Spec.ClusterIP
	honourPorts(legacy.Ports, spec.Ports, exposedPorts(p.app))
	if spec.Selector == nil {
		spec.Selector = desired.Spec.Selector
	}
	if spec.Type != corev1.ServiceTypeLoadBalancer {
		spec.LoadBalancerIP, spec.LoadBalancerSourceRanges, spec.AllocateLoadBalancerNodePorts = "", nil, nil
	}
	if spec.Type == corev1.ServiceTypeClusterIP && len(spec.ExternalIPs) == 0 {
		spec.ExternalTrafficPolicy = ""
	}
	desired.Spec = spec
}

// honourPorts takes the Service's desired ports beside the app's that they were made from.
func honourPorts(legacy, desired []corev1.ServicePort, exposed []berthv1.Port) {
	// An only port stays unnamed. Endpoints follow a new name late, and a mesh takes it for a protocol.
	if len(legacy) == 1 && legacy[0].Name == "" && len(desired) == 1 && exposed[0].ServicePortName == "" {
		desired[0].Name = ""
	}
	// A target stays a number until that changes, since other pods behind the Service may lack the name.
	for i := range legacy {
		old := &legacy[i]
		j := slices.IndexFunc(desired, func(port corev1.ServicePort) bool { return port.Port == old.Port && port.Protocol == old.Protocol })
		if j >= 0 && old.TargetPort == intstr.FromInt32(exposed[j].Number) {
			desired[j].TargetPort = old.TargetPort
		} else {
			old.TargetPort = intstr.IntOrString{}
		}
	}
}
