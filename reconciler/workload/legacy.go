package workload

import (
	"cmp"
	"context"
	"encoding/json"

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
