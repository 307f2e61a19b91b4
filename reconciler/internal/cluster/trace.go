package cluster

import (
	"context"
	"reflect"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

const tracerName = "berth.dev/berth/reconciler"

// JoinTrace carries on the trace of the app's last write until that has been ready.
// Only the first pass over a generation has a span; later ones just log the trace's id.
func JoinTrace(ctx context.Context, app *berthv1.AppService) (_ context.Context, end func(error)) {
	if !app.Observed() || app.Status.ReadyGeneration != app.AppGeneration() {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": app.Annotations[berthv1.AnnotationTraceParent]})
	}
	if app.Observed() {
		return ctx, func(error) {}
	}
	return startSpan(ctx, "reconcile", app, attribute.Int64("berth.generation", app.AppGeneration()))
}

func startSpan(ctx context.Context, verb string, object client.Object, attributes ...attribute.KeyValue) (_ context.Context, end func(error)) {
	attributes = append(attributes, attribute.String("k8s.namespace.name", object.GetNamespace()), attribute.String("berth.object", object.GetName()))
	ctx, span := otel.Tracer(tracerName).Start(ctx, verb+" "+reflect.TypeOf(object).Elem().Name(), trace.WithAttributes(attributes...))
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, refusal.ForLog(err).Error())
		}
		span.End()
	}
}
