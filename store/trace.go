package store

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

var tracer = otel.Tracer("berth.dev/berth/store")

// traceWrite starts the span of a write, if the call is traced. Writes share
// their statements, so those have no spans of their own. It returns the W3C
// traceparent under which the trace goes on in the cluster.
func traceWrite(ctx context.Context) (parent string, end func(error)) {
	if !trace.SpanContextFromContext(ctx).IsSampled() {
		return "", func(error) {}
	}
	ctx, span := tracer.Start(ctx, "postgres write", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("db.system.name", "postgresql")))
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"], func(err error) {
		if err != nil && isOutage(err) {
			span.SetStatus(codes.Error, ErrUnavailable.Error())
		}
		span.End()
	}
}
