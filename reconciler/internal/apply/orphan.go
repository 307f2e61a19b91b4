package apply

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const templateHash = appsv1.DefaultDeploymentUniqueLabelKey

// endSteering takes back what Berth does only for the length of a rollout, as no one else would know to.
// The Deployment must come before its Service, whose selector says which pods have the traffic.
func (w *Writer) endSteering(ctx context.Context, object child.Object, all []child.Object) error {
	switch object := object.(type) {
	case *appsv1.Deployment:
		if child.KeepsOldPods(object) {
			return w.returnToServingPods(ctx, object, all)
		}
	case *gatewayv1.HTTPRoute:
		if render.IsWeighted(object) {
			render.Weigh(object, nil, 0)
		}
	case *autoscalingv2.HorizontalPodAutoscaler:
		render.LetShrink(object)
	case *corev1.Service:
		if object.Annotations[child.AnnotationOldPorts] != "" {
			delete(object.Spec.Selector, templateHash) // Its ports stay, as they fit the pods that do.
		}
	}
	return nil
}

// returnToServingPods gives up a rollout that Berth was holding. Let go, it would stop the pods that users depend on.
func (w *Writer) returnToServingPods(ctx context.Context, deployment *appsv1.Deployment, all []child.Object) error {
	var sets appsv1.ReplicaSetList
	if err := w.cluster.Live.List(ctx, &sets, client.InNamespace(deployment.Namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels)); err != nil {
		return err
	}
	if set := servingSet(snapshot.Workload{Deployment: deployment, ReplicaSets: sets.Items}, all); set != nil {
		deployment.Spec.Template = set.Spec.Template
		delete(deployment.Spec.Template.Labels, templateHash)
	}
	child.Release(deployment)
	return nil
}

// servingSet returns the ReplicaSet that a Service has singled out, or else the old one with the most ready pods, or nil.
func servingSet(w snapshot.Workload, all []child.Object) *appsv1.ReplicaSet {
	var old []*appsv1.ReplicaSet
	for _, set := range w.Active() {
		if slices.ContainsFunc(all, func(object child.Object) bool {
			service, ok := object.(*corev1.Service)
			return ok && service.Spec.Selector[templateHash] == set.Labels[templateHash]
		}) {
			return set
		}
		if !w.IsCurrent(set) && set.Status.ReadyReplicas > 0 {
			old = append(old, set)
		}
	}
	if len(old) == 0 {
		return nil
	}
	return slices.MaxFunc(old, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(a.Status.ReadyReplicas, b.Status.ReadyReplicas) })
}
