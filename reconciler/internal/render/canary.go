package render

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
)

// AnnotationCanary holds a canary's id, on its Deployment and its Service.
const AnnotationCanary = "berth.dev/canary"

// noApp is the [berthv1.LabelApp] of pods that no app may select. The cache holds only pods that have that label.
const noApp = "berth.canary"

// CanaryName returns the name of the canary's Deployment, and of its Service.
func CanaryName(app *berthv1.AppService) string { return childName(app, "canary", 63) }

// Canary returns the objects that run a stable Deployment's template beside it.
//
// If routes have weights, its pods lack all that the stable Service, autoscaler and budget
// select by, and have a Service of their own. Otherwise they can get traffic only by
// sharing the stable Service, and so keep those labels.
func Canary(app *berthv1.AppService, id string, stable *appsv1.Deployment, pods int32, weighted bool) []child.Object {
	own := map[string]string{berthv1.LabelCanaryOf: app.Name}
	deployment := &appsv1.Deployment{ObjectMeta: objectMeta(app, CanaryName(app)), Spec: *stable.Spec.DeepCopy()}
	deployment.Annotations[AnnotationCanary], deployment.Annotations[child.AnnotationPods] = id, stable.Annotations[child.AnnotationPods]
	deployment.Spec.Replicas, deployment.Spec.Selector = &pods, &metav1.LabelSelector{MatchLabels: own}
	pod := &deployment.Spec.Template
	maps.Copy(pod.Labels, own)
	if !weighted {
		return []child.Object{deployment}
	}
	for key := range app.Spec.Selector {
		delete(pod.Labels, key)
	}
	pod.Labels[berthv1.LabelApp] = noApp
	for _, selector := range spreadSelectors(&pod.Spec) {
		if selector != nil && maps.Equal(selector.MatchLabels, Selector(app)) {
			selector.MatchLabels = own
		}
	}
	return []child.Object{deployment, canaryService(app, id, own)}
}

func spreadSelectors(pod *corev1.PodSpec) (selectors []*metav1.LabelSelector) {
	for _, constraint := range pod.TopologySpreadConstraints {
		selectors = append(selectors, constraint.LabelSelector)
	}
	if pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil {
		for _, term := range pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, term.PodAffinityTerm.LabelSelector)
		}
	}
	return selectors
}

func canaryService(app *berthv1.AppService, id string, selector map[string]string) *corev1.Service {
	service := &corev1.Service{ObjectMeta: objectMeta(app, CanaryName(app)), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: selector}}
	// Some Gateways learn from these how to reach a backend.
	maps.Copy(service.Annotations, metadata.WithoutBerthKeys(ptr.Deref(app.Spec.Service, berthv1.Service{}).Annotations))
	service.Annotations[AnnotationCanary] = id
	for _, port := range ExposedPorts(app) {
		port.NodePort = 0
		service.Spec.Ports = append(service.Spec.Ports, renderServicePort(port))
	}
	return service
}

// Weigh has a route send a percentage of its requests to the canary's Service. With 0 it
// no longer names that Service, which can then be nil.
func Weigh(route *gatewayv1.HTTPRoute, canary *corev1.Service, percent int32) {
	route.Spec = *route.Spec.DeepCopy() // Its rules may be those of the live route.
	for i := range route.Spec.Rules {
		rule := &route.Spec.Rules[i]
		if len(rule.BackendRefs) == 0 {
			continue
		}
		if rule.BackendRefs = rule.BackendRefs[:1]; rule.BackendRefs[0].Weight != nil {
			rule.BackendRefs[0].Weight = new(int32(1))
		}
		backend := rule.BackendRefs[0]
		if percent > 0 && slices.ContainsFunc(canary.Spec.Ports, func(port corev1.ServicePort) bool { return ptr.Equal(&port.Port, backend.Port) }) {
			backend.Name, backend.Weight, rule.BackendRefs[0].Weight = gatewayv1.ObjectName(canary.Name), &percent, new(100-percent)
			rule.BackendRefs = append(rule.BackendRefs, backend)
		}
	}
}

// IsWeighted reports whether a route sends some requests to a canary.
func IsWeighted(route *gatewayv1.HTTPRoute) bool {
	return slices.ContainsFunc(route.Spec.Rules, func(rule gatewayv1.HTTPRouteRule) bool { return len(rule.BackendRefs) > 1 })
}

// Stamps are the parts of a pod template that a restart or a secret's new version changes. Neither calls for a canary.
type Stamps struct {
	Restart string            `json:"restart,omitempty"`
	Secrets map[string]string `json:"secrets,omitempty"`
}

// StampsOf returns those of a Deployment's pods.
func StampsOf(deployment *appsv1.Deployment) Stamps {
	stamps := Stamps{Restart: deployment.Spec.Template.Annotations[annotationRestart], Secrets: map[string]string{}}
	for _, name := range SecretNames(deployment) {
		if id := SecretID(*name); id != *name {
			stamps.Secrets[id] = *name
		}
	}
	return stamps
}

// On returns a copy of a Deployment whose pods have these stamps in place of their own.
func (s Stamps) On(deployment *appsv1.Deployment) *appsv1.Deployment {
	stamped := deployment.DeepCopy()
	metadata.Annotate(&stamped.Spec.Template, annotationRestart, s.Restart)
	UnpinPod(&stamped.Spec.Template.Spec)
	PinPod(s.Secrets, &stamped.Spec.Template.Spec)
	return stamped
}

// annotationScaleDown marks an autoscaler that a canary keeps from shrinking. It holds the policy to go back to.
const annotationScaleDown = "berth.dev/scale-down"

// KeepFromShrinking has an autoscaler only add pods.
func KeepFromShrinking(autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
	behavior := cmp.Or(autoscaler.Spec.Behavior.DeepCopy(), new(autoscalingv2.HorizontalPodAutoscalerBehavior))
	behavior.ScaleDown = cmp.Or(behavior.ScaleDown, new(autoscalingv2.HPAScalingRules))
	metadata.Annotate(autoscaler, annotationScaleDown, string(ptr.Deref(behavior.ScaleDown.SelectPolicy, autoscalingv2.MaxChangePolicySelect)))
	behavior.ScaleDown.SelectPolicy, autoscaler.Spec.Behavior = new(autoscalingv2.DisabledPolicySelect), behavior
}

// LetShrink undoes [KeepFromShrinking] in a live autoscaler.
func LetShrink(autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
	policy, behavior := autoscaler.Annotations[annotationScaleDown], autoscaler.Spec.Behavior
	if policy != "" && behavior != nil && behavior.ScaleDown != nil && ptr.Deref(behavior.ScaleDown.SelectPolicy, "") == autoscalingv2.DisabledPolicySelect {
		behavior.ScaleDown.SelectPolicy = new(autoscalingv2.ScalingPolicySelect(policy))
	}
}
