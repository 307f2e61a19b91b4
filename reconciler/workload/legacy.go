package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/reconciler/internal/metadata"
)

// annotationLegacy holds, as JSON, what an adopted object had that Berth goes on
// giving it although no spec says so. It is not tied to spec.adopt, so dropping
// that field changes nothing.
const annotationLegacy = "berth.dev/adopted"

// honourLegacies gives each adopted object what it keeps from before Berth.
func (p *pass) honourLegacies(ctx context.Context, lacksConfig bool) error {
	if c := childOf[*corev1.Service](p); c != nil {
		withLegacy(p, c, serviceLegacy, p.honourService)
	}
	if c := childOf[*autoscalingv2.HorizontalPodAutoscaler](p); c != nil {
		withLegacy(p, c, func(live *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscalerBehavior {
			return live.Spec.Behavior
		}, func(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior, desired *autoscalingv2.HorizontalPodAutoscaler) {
			desired.Spec.Behavior = behavior
		})
	}
	return p.honourDeployment(ctx, lacksConfig)
}

// withLegacy takes a legacy from an object that is being adopted, or else recalls
// it, and applies it to the desired object.
func withLegacy[T client.Object, L any](p *pass, c *child, take func(live T) *L, honour func(legacy *L, desired T)) {
	legacy := recall[L](p, c)
	if legacy == nil && c.adopting {
		legacy = take(as[T](c.live))
	}
	if legacy != nil {
		honour(legacy, as[T](c.desired))
		bequeath(c, legacy)
	}
}

// recall returns an object's legacy, or nil. The object and the status each have
// it, so that it outlasts a hand delete of either.
func recall[L any](p *pass, c *child) *L {
	text := p.lastWrite(c).Legacy
	if c.live != nil {
		text = cmp.Or(c.live.GetAnnotations()[annotationLegacy], text)
	}
	legacy := new(L)
	if json.Unmarshal([]byte(text), legacy) != nil {
		return nil
	}
	return legacy
}

func bequeath[L any](c *child, legacy *L) {
	text, _ := json.Marshal(legacy) // API types always have a JSON form.
	metadata.Annotate(c.desired, annotationLegacy, string(text))
}

// serviceLegacy is what a spec cannot say of a Service. Dropping it could move
// traffic, or open a load balancer to everyone.
func serviceLegacy(live *corev1.Service) *corev1.ServiceSpec {
	legacy := live.Spec.DeepCopy()
	legacy.Type, legacy.Ports, legacy.LoadBalancerClass, legacy.HealthCheckNodePort = "", nil, nil, 0
	legacy.ClusterIP, legacy.ClusterIPs = "", nil
	if ports := live.Spec.Ports; len(ports) == 1 && ports[0].Name == "" {
		legacy.Ports = []corev1.ServicePort{{Port: ports[0].Port}}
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
	spec := *legacy
	spec.Type, spec.Ports, spec.ClusterIP = desired.Spec.Type, desired.Spec.Ports, desired.Spec.ClusterIP
	// An only port stays unnamed. Endpoints follow a new name late, and a mesh takes it for a protocol.
	if len(legacy.Ports) == 1 && len(spec.Ports) == 1 && exposedPorts(p.app)[0].ServicePortName == "" {
		spec.Ports[0].Name = ""
	}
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
