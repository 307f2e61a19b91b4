package child

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

// AnnotationOldPorts lists the container ports that a rollout is moving a Service's traffic away from.
const AnnotationOldPorts = "berth.dev/old-ports"

// Services keep what the API server has allocated.
var Services = kindFor[*corev1.Service, *corev1.ServiceList]{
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
	adjustIn: func(next, desired *corev1.Service) {
		metadata.Annotate(next, AnnotationOldPorts, desired.Annotations[AnnotationOldPorts])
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

// Ingresses keep a class that admission chose.
var Ingresses = kindFor[*networkingv1.Ingress, *networkingv1.IngressList]{
	hashOf: func(ingress *networkingv1.Ingress) string { return berthv1.Hash(ingress.Spec) },
	replaceIn: func(next, desired *networkingv1.Ingress) {
		present, chosen := next.Spec.IngressClassName, desired.Spec.IngressClassName
		next.Spec = desired.Spec
		// Admission fills in the cluster's default class only on a create.
		if chosen == nil && next.Annotations[annotationIngressClass] == "" {
			next.Spec.IngressClassName = present
		}
		metadata.Annotate(next, annotationIngressClass, ptr.Deref(chosen, ""))
	},
}

// HTTPRoutes exist only in clusters with the Gateway API.
var HTTPRoutes = kindFor[*gatewayv1.HTTPRoute, *gatewayv1.HTTPRouteList]{
	hashOf:    func(route *gatewayv1.HTTPRoute) string { return berthv1.Hash(route.Spec) },
	replaceIn: func(next, desired *gatewayv1.HTTPRoute) { next.Spec = desired.Spec },
}

// annotationIngressClass notes that an Ingress's class is one that Berth chose.
const annotationIngressClass = "berth.dev/ingress-class"

// Autoscalers are replaced whole.
var Autoscalers = kindFor[*autoscalingv2.HorizontalPodAutoscaler, *autoscalingv2.HorizontalPodAutoscalerList]{
	hashOf:    func(autoscaler *autoscalingv2.HorizontalPodAutoscaler) string { return berthv1.Hash(autoscaler.Spec) },
	replaceIn: func(next, desired *autoscalingv2.HorizontalPodAutoscaler) { next.Spec = desired.Spec },
}

// Budgets are replaced whole.
var Budgets = kindFor[*policyv1.PodDisruptionBudget, *policyv1.PodDisruptionBudgetList]{
	hashOf:    func(budget *policyv1.PodDisruptionBudget) string { return berthv1.Hash(budget.Spec) },
	replaceIn: func(next, desired *policyv1.PodDisruptionBudget) { next.Spec = desired.Spec },
}

// ConfigMaps hold an app's files.
var ConfigMaps = kindFor[*corev1.ConfigMap, *corev1.ConfigMapList]{
	hashOf:    func(files *corev1.ConfigMap) string { return berthv1.Hash(files.Data) },
	replaceIn: func(next, desired *corev1.ConfigMap) { next.Data = desired.Data },
}

// Claims have no content to replace. Only their size can change: upwards, and once they are bound.
var Claims = kindFor[*corev1.PersistentVolumeClaim, *corev1.PersistentVolumeClaimList]{
	hashOf:    func(*corev1.PersistentVolumeClaim) string { return "-" },
	replaceIn: func(_, _ *corev1.PersistentVolumeClaim) {},
	adjustIn: func(next, desired *corev1.PersistentVolumeClaim) {
		size := desired.Spec.Resources.Requests.Storage()
		if next.Status.Phase == corev1.ClaimBound && size.Cmp(*next.Spec.Resources.Requests.Storage()) > 0 {
			next.Spec.Resources.Requests[corev1.ResourceStorage] = *size
		}
	},
}

// CronJobs are replaced whole.
var CronJobs = kindFor[*batchv1.CronJob, *batchv1.CronJobList]{
	hashOf:    func(job *batchv1.CronJob) string { return berthv1.Hash(job.Spec) },
	replaceIn: func(next, desired *batchv1.CronJob) { next.Spec = desired.Spec },
}

// Jobs are made once and never updated, so they are not among [AllKinds]. They go or stay with the app's other objects.
var Jobs = kindFor[*batchv1.Job, *batchv1.JobList]{}
