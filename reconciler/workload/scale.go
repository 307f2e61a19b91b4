package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

const (
	defaultReplicas       = 2
	defaultCPUUtilization = 80
)

// replicaRange returns the fewest and the most pods that an app runs.
func replicaRange(app *berthv1.AppService) (fewest, most int32) {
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

func renderAutoscaler(app *berthv1.AppService) []client.Object {
	targets := app.Spec.Autoscaling
	if targets == nil {
		return nil
	}
	fewest, most := replicaRange(app)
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
	return []client.Object{autoscaler}
}

var autoscalers = kindFor[*autoscalingv2.HorizontalPodAutoscaler, *autoscalingv2.HorizontalPodAutoscalerList]{
	hashOf:    func(autoscaler *autoscalingv2.HorizontalPodAutoscaler) string { return berthv1.Hash(autoscaler.Spec) },
	replaceIn: func(next, desired *autoscalingv2.HorizontalPodAutoscaler) { next.Spec = desired.Spec },
}

// scaleTarget returns the name of the Deployment that an autoscaler scales, or "".
func scaleTarget(autoscaler client.Object) string {
	if target := as[*autoscalingv2.HorizontalPodAutoscaler](autoscaler).Spec.ScaleTargetRef; target.Kind == "Deployment" {
		return target.Name
	}
	return ""
}

// yieldAutoscaler looks for someone else's autoscaler on the app's Deployment, and
// drops the app's own for it. Kubernetes disables both when there are two.
func (p *pass) yieldAutoscaler(ctx context.Context, desired []client.Object) ([]client.Object, error) {
	var all autoscalingv2.HorizontalPodAutoscalerList
	if err := p.cluster.List(ctx, &all, client.InNamespace(p.app.Namespace), client.MatchingFields{byTarget: p.app.Name}); err != nil {
		return nil, err
	}
	var others []string
	for i := range all.Items {
		// One that has the name of the app's own is a conflict, which load reports.
		if autoscaler := &all.Items[i]; !owns(p.app, autoscaler) && (p.app.Spec.Autoscaling == nil || autoscaler.Name != p.app.Name) {
			others = append(others, autoscaler.Name)
		}
	}
	if p.scaledByOthers = len(others) > 0; !p.scaledByOthers {
		return desired, nil
	}
	p.note(berthv1.Problem{
		Reason:  berthv1.ReasonScaledByOthers,
		Message: fmt.Sprintf("HorizontalPodAutoscaler %s, which is not Berth's, chooses the number of pods.", slices.Min(others)),
		Hint:    "While it exists, autoscaling has no effect, and replicas only stops the app at 0 and starts it again.",
	})
	return without[*autoscalingv2.HorizontalPodAutoscaler](desired), nil
}

// yieldScale gives the desired Deployment the live one's count, if that is an
// autoscaler's to choose. The write is guarded by the version that the count came
// from, so it cannot undo a newer choice, and a handover drops no pod within the range.
func (p *pass) yieldScale(desired, live *appsv1.Deployment) {
	fewest, most := replicaRange(p.app)
	// A Deployment that was deleted comes back at the size that it had.
	count := min(p.status.Replicas.Desired, most)
	if live != nil {
		count = ptr.Deref(live.Spec.Replicas, 0)
	}
	switch {
	case p.scaledByOthers && live != nil:
		// An autoscaler does nothing at zero, so stopping the app stays ours, and
		// so does starting it for a new spec. Any other zero is the other's choice.
		if fewest > 0 && (count > 0 || p.isObserved()) {
			desired.Spec.Replicas = &count
		}
	case p.app.Spec.Autoscaling != nil:
		desired.Spec.Replicas = new(min(max(count, fewest), most))
	}
}

// hasItsScale notes a count that admission overruled, and says whether it is enough.
func (p *pass) hasItsScale() bool {
	c := childOf[*appsv1.Deployment](p)
	asked, got := *as[*appsv1.Deployment](c.desired).Spec.Replicas, ptr.Deref(as[*appsv1.Deployment](c.live).Spec.Replicas, 0)
	if got != asked {
		p.find(finding{fatal: got < asked, Problem: berthv1.Problem{
			Reason:  berthv1.ReasonAdmissionDenied,
			Message: fmt.Sprintf("The cluster's admission changed the number of pods from %d to %d.", asked, got),
			Hint:    "Ask for a number that it allows. Berth asks again with the next generation.",
		}})
	}
	return got >= asked
}
