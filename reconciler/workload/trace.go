package workload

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

const tracerName = "berth.dev/berth/reconciler/workload"

// joinTrace carries on the trace of the app's last write until that has been ready.
// Only the first pass over a generation has a span; later ones just log the trace's id.
func (p *pass) joinTrace(ctx context.Context) (_ context.Context, end func(error)) {
	if !p.isObserved() || p.app.Status.ReadyGeneration != p.app.AppGeneration() {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": p.app.Annotations[berthv1.AnnotationTraceParent]})
	}
	if p.isObserved() {
		return ctx, func(error) {}
	}
	return startSpan(ctx, "reconcile", p.app, attribute.Int64("berth.generation", p.app.AppGeneration()))
}

// traceWrite gives a write a span, such as "update Deployment", if its pass has one.
func traceWrite(ctx context.Context, verb string, object client.Object, write func(context.Context) error) error {
	if !trace.SpanFromContext(ctx).IsRecording() {
		return write(ctx)
	}
	ctx, end := startSpan(ctx, verb, object)
	err := write(ctx)
	end(err)
	return err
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
