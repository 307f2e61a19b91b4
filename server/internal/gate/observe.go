package gate

import (
	"context"
	"log/slog"
	"path"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	otelcodes "go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

var (
	requests = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "berth_requests_total", Help: "Calls that have ended, over gRPC or REST, by gRPC code.",
	}, []string{"method", "code"})
	requestDuration = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "berth_request_duration_seconds", Help: "How long calls took, leaving out those that stay open.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
	}, []string{"method"})
	openStreams = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "berth_open_streams", Help: "Watches, waits and reconcilers' streams that are open.",
	})

	tracer = otel.Tracer("berth.dev/berth/server")
)

// begin starts a call and its span, within the caller's trace if there is one. end
// records how the call went, and returns its error as a status.
func (g *Gate) begin(ctx context.Context, method string) (_ context.Context, c *Call, end func(error) error) {
	began, log := time.Now(), g.Log
	c = &Call{method: method}
	ctx = context.WithValue(ctx, callKey{}, c)
	if parent := metadata.ValueFromIncomingContext(ctx, "traceparent"); len(parent) > 0 {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent[0]})
	}
	ctx, span := tracer.Start(ctx, c.method[1:], trace.WithSpanKind(trace.SpanKindServer))
	return ctx, c, func(err error) error {
		if err != nil {
			err = ToStatus(ctx, log, err)
		}
		code, took := status.Code(err), time.Since(began)
		requests.WithLabelValues(path.Base(c.method), code.String()).Inc()
		if !c.staysOpen {
			requestDuration.WithLabelValues(path.Base(c.method)).Observe(took.Seconds())
		}
		if span.IsRecording() {
			span.SetAttributes(attribute.String("rpc.system.name", "grpc"), attribute.String("rpc.response.status_code", code.String()),
				attribute.String("berth.request_id", c.id), attribute.String("berth.app", c.app))
			if !IsRefusal(code) {
				span.SetStatus(otelcodes.Error, code.String())
			}
		}
		span.End()
		if log.Enabled(ctx, slog.LevelDebug) {
			c.logger(log).DebugContext(ctx, "call ended", "code", code.String(), "seconds", took.Seconds())
		}
		return err
	}
}

func (c *Call) logger(log *slog.Logger) *slog.Logger {
	log = log.With("method", path.Base(c.method), "request_id", c.id)
	if c.Caller != nil {
		log = log.With("actor", c.Caller.Actor)
	}
	if c.app != "" {
		log = log.With("app", c.app)
	}
	return log
}
