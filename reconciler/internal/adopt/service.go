package adopt

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/render"
)

// serviceFields returns what a spec need not say of a Service. Dropping it could move
// traffic, or open a load balancer to everyone.
func serviceFields(live *corev1.Service) *corev1.ServiceSpec {
	kept := live.Spec.DeepCopy()
	kept.Type, kept.Ports, kept.LoadBalancerClass, kept.HealthCheckNodePort = "", nil, nil, 0
	kept.ClusterIP, kept.ClusterIPs = "", nil
	for _, port := range live.Spec.Ports {
		kept.Ports = append(kept.Ports, corev1.ServicePort{Name: port.Name, Port: port.Port, Protocol: port.Protocol, TargetPort: port.TargetPort})
	}
	return kept
}

func preserveService(app *berthv1.AppService, kept *corev1.ServiceSpec, desired *corev1.Service, pods map[string]string) {
	// The selector stays while it finds the app's pods and not its jobs', which lack every key of spec.selector.
	if !selects(kept.Selector, pods) || !slices.ContainsFunc(slices.Collect(maps.Keys(render.Selector(app))), func(key string) bool {
		_, shared := kept.Selector[key]
		return shared
	}) {
		kept.Selector = nil
	}
	// A setting that the spec names wins, and the adopted one waits behind it. Otherwise
	// a rollback to a spec that leaves out the source ranges would let everyone in.
	spec, named := *kept, ptr.Deref(app.Spec.Service, berthv1.Service{})
	spec.SessionAffinity = cmp.Or(named.SessionAffinity, spec.SessionAffinity)
	spec.ExternalTrafficPolicy = cmp.Or(named.ExternalTrafficPolicy, spec.ExternalTrafficPolicy)
	spec.InternalTrafficPolicy = cmp.Or(named.InternalTrafficPolicy, spec.InternalTrafficPolicy)
	spec.PublishNotReadyAddresses = ptr.Deref(named.PublishNotReadyAddresses, spec.PublishNotReadyAddresses)
	if len(named.LoadBalancerSourceRanges) > 0 {
		spec.LoadBalancerSourceRanges = named.LoadBalancerSourceRanges
	}
	spec.Type, spec.Ports, spec.ClusterIP = desired.Spec.Type, desired.Spec.Ports, desired.Spec.ClusterIP
	preservePorts(kept.Ports, spec.Ports, render.ExposedPorts(app))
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

// preservePorts takes the Service's desired ports beside the app's that they were made from.
func preservePorts(kept, desired []corev1.ServicePort, exposed []berthv1.Port) {
	// An only port stays unnamed. Endpoints follow a new name late, and a mesh takes it for a protocol.
	if len(kept) == 1 && kept[0].Name == "" && len(desired) == 1 && exposed[0].ServicePortName == "" {
		desired[0].Name = ""
	}
	// A target stays a number until that changes, since other pods behind the Service may lack the name.
	for i := range kept {
		old := &kept[i]
		j := slices.IndexFunc(desired, func(port corev1.ServicePort) bool { return port.Port == old.Port && port.Protocol == old.Protocol })
		if j >= 0 && old.TargetPort == intstr.FromInt32(exposed[j].Number) {
			desired[j].TargetPort = old.TargetPort
		} else {
			old.TargetPort = intstr.IntOrString{}
		}
	}
}
