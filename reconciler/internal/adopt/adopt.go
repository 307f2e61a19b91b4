// Package adopt decides whether an app may take over an object, and what that
// object then keeps. It is pure.
package adopt

import (
	"cmp"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Annotation holds, as JSON, the fields that an adopted object keeps although no
// spec has them. It is not tied to spec.adopt, so dropping that field changes nothing.
const Annotation = "berth.dev/adopted"

// Adoption fits an app's desired objects to those that it has adopted, or is about to.
type Adoption struct {
	App  *berthv1.AppService
	Seen *snapshot.Snapshot
	// KeepsPods says that the spec asks for pods that are already there.
	KeepsPods bool
	// LacksConfig says that the pods need a Secret or a ConfigMap that is missing.
	LacksConfig bool
	// ScaledByOthers says that someone else's autoscaler chooses the number of pods.
	ScaledByOthers bool
}

// PreserveFields gives each adopted object what it keeps from before Berth.
func (a Adoption) PreserveFields(desired []child.Object) []child.Object {
	deployment := child.First[*appsv1.Deployment](desired)
	if service := child.First[*corev1.Service](desired); service != nil {
		if kept := keptFields(a, service, serviceFields); kept != nil {
			preserveService(a.App, kept, service, deployment.Spec.Template.Labels)
			record(service, kept)
		}
	}
	if autoscaler := child.First[*autoscalingv2.HorizontalPodAutoscaler](desired); autoscaler != nil {
		if kept := keptFields(a, autoscaler, autoscalerFields); kept != nil {
			autoscaler.Spec.Behavior = kept
			record(autoscaler, kept)
		}
	}
	kept := keptFields(a, deployment, func(live *appsv1.Deployment) *deploymentFields { return a.deploymentFields(deployment, live) })
	if kept == nil {
		return desired
	}
	a.preserveDeployment(kept, deployment)
	record(deployment, kept)
	if kept.Unlabelled {
		return a.selectWithoutLabel(desired)
	}
	return desired
}

func autoscalerFields(live *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscalerBehavior {
	return live.Spec.Behavior
}

// keptFields returns what an object keeps, or nil if it was not adopted. Both the
// object and the app's status have the record, so that it outlasts a delete of either.
func keptFields[T child.Object, Fields any](a Adoption, desired T, take func(live T) *Fields) *Fields {
	text, live := a.Seen.LastWrite(desired).Adopted, a.Seen.Live(desired)
	if live != nil {
		text = cmp.Or(live.GetAnnotations()[Annotation], text)
	}
	if kept := new(Fields); json.Unmarshal([]byte(text), kept) == nil {
		return kept
	}
	if live != nil && live.GetDeletionTimestamp() == nil && !child.Owns(a.App, live) {
		return take(child.As[T](live))
	}
	return nil
}

func record[Fields any](desired child.Object, kept *Fields) {
	text, _ := json.Marshal(kept) // API types always have a JSON form.
	metadata.Annotate(desired, Annotation, string(text))
}
