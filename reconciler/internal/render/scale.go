package render

import (
	"cmp"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

const (
	defaultReplicas       = 2
	defaultCPUUtilization = 80
)

// ReplicaRange returns the fewest and the most pods that an app runs.
func ReplicaRange(app *berthv1.AppService) (fewest, most int32) {
	switch spec := app.Spec; {
	case spec.Autoscaling != nil:
		most = spec.Autoscaling.MaxReplicas
		return cmp.Or(spec.Autoscaling.MinReplicas, min(defaultReplicas, most)), most
	case spec.Replicas != nil:
		return *spec.Replicas, *spec.Replicas
	case len(spec.Storage) > 0:
		return 1, 1
	default:
		return defaultReplicas, defaultReplicas
	}
}

func renderAutoscaler(app *berthv1.AppService) []child.Object {
	targets := app.Spec.Autoscaling
	if targets == nil {
		return nil
	}
	fewest, most := ReplicaRange(app)
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: objectMeta(app, app.Name),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: app.Name},
			MinReplicas:    &fewest,
			MaxReplicas:    most,
		},
	}
	aim := func(resource corev1.ResourceName, percent int32) {
		autoscaler.Spec.Metrics = append(autoscaler.Spec.Metrics, autoscalingv2.MetricSpec{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricSource{
				Name: resource, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
			},
		})
	}
	if targets.CPUUtilization != nil || targets.MemoryUtilization == nil {
		aim(corev1.ResourceCPU, ptr.Deref(targets.CPUUtilization, defaultCPUUtilization))
	}
	if targets.MemoryUtilization != nil {
		aim(corev1.ResourceMemory, *targets.MemoryUtilization)
	}
	return []child.Object{autoscaler}
}

// Budget returns the app's disruption budget, if it has one. It paces a drain and never blocks one: the percentage is rounded up,
// so one pod may always go, and so may any pod that is not ready.
func Budget(app *berthv1.AppService) []child.Object {
	if _, most := ReplicaRange(app); most < 2 {
		return nil
	}
	return []child.Object{&policyv1.PodDisruptionBudget{
		ObjectMeta: objectMeta(app, app.Name),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: ownPods(app)},
			MaxUnavailable:             new(intstr.FromString("25%")),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}}
}

// ownPods selects the app's pods and no other app's, whatever spec.selector is.
func ownPods(app *berthv1.AppService) map[string]string {
	return map[string]string{berthv1.LabelApp: app.Name}
}
