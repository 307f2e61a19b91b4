package pg

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

var tracer = otel.Tracer("berth.dev/berth/store")

// TraceWrite starts the span of a write, if the call is traced. Writes share
// their statements, so those have no spans of their own.
func TraceWrite(ctx context.Context) (_ context.Context, end func(error)) {
	if !trace.SpanContextFromContext(ctx).IsSampled() {
		return ctx, func(error) {}
	}
	ctx, span := tracer.Start(ctx, "postgres write", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("db.system.name", "postgresql")))
	return ctx, func(err error) {
		if IsOutage(err) {
			span.SetStatus(codes.Error, ErrUnavailable.Error())
		}
		span.End()
	}
}

// TraceParent returns the W3C traceparent under which a traced write goes on in the cluster.
func TraceParent(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsSampled() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}
