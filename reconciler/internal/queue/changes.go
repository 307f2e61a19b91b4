package queue

import (
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// IgnoreStatus drops the updates of an AppService that only bring its status up to
// date. A pass that wrote why it failed would otherwise cut its own backoff short.
var IgnoreStatus = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, _ := e.ObjectOld.(*berthv1.AppService)
	after, _ := e.ObjectNew.(*berthv1.AppService)
	isResync := before.ResourceVersion == after.ResourceVersion
	return isResync || before.UID != after.UID || before.Generation != after.Generation ||
		after.Status.ObservedGeneration != after.Generation ||
		!maps.Equal(before.Labels, after.Labels) || !maps.Equal(before.Annotations, after.Annotations) ||
		!slices.Equal(before.Finalizers, after.Finalizers)
}}
