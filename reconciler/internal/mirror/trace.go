package mirror

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

var tracer = otel.Tracer("berth.dev/berth/reconciler/mirror")

// traceWrite adds the write of an AppService to the trace of its intent, if that has one.
func traceWrite(ctx context.Context, desired *berthv1.AppService, verb string) (end func()) {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return func() {}
	}
	_, span := tracer.Start(ctx, verb+" "+berthv1.Kind, trace.WithAttributes(attribute.String("berth.app", desired.Spec.Control.Intent.Name)))
	return func() { span.End() }
}
