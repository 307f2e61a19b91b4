package e2e

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"berth.dev/berth/reconciler"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func TestTheFirstPassOverAGenerationJoinsTheWritesTrace(t *testing.T) {
	s, spans := newNamespace(t), tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))
	const traceID, parentID = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	s.kubectlApply(plainResource)
	s.kubectl("annotate", "appservice", "web", berthv1.AnnotationTraceParent+"=00-"+traceID+"-"+parentID+"-01")

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() {
		ended <- reconciler.Run(ctx, reconciler.Config{
			Kubernetes: controlPlane.RESTConfig(), Namespaces: []string{s.namespace}, Log: slog.New(slog.DiscardHandler),
		})
	}()
	until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) { require.Equal(c, berthv1.Ready, app.Status.State) })
	stop()
	require.NoError(t, <-ended)

	names, parents := map[string]string{parentID: "the write"}, []string(nil)
	for _, span := range spans.Started() {
		require.Equal(t, traceID, span.SpanContext().TraceID().String())
		names[span.SpanContext().SpanID().String()] = span.Name()
		parents = append(parents, names[span.Parent().SpanID().String()]+" > "+span.Name())
	}
	require.Equal(t, []string{
		"the write > reconcile AppService",
		"reconcile AppService > patch AppService",
		"reconcile AppService > create Deployment",
		"reconcile AppService > create Service",
		"reconcile AppService > create PodDisruptionBudget",
		"reconcile AppService > update the status of AppService",
	}, parents)
	require.NotContains(t, s.kubectl("get", "deployments,services,pdb,pods", "-o", "yaml"), traceID)
}
