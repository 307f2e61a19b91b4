package e2e

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/internal/testkit"
)

// traces is an OTLP collector.
type traces struct {
	mu sync.Mutex
	// spans holds "SERVICE: NAME" by trace id.
	spans map[string][]string
}

func (c *traces) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collector.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &request) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, process := range request.GetResourceSpans() {
		var service string
		for _, attribute := range process.GetResource().GetAttributes() {
			if attribute.GetKey() == "service.name" {
				service = attribute.GetValue().GetStringValue()
			}
		}
		for _, scope := range process.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				id := hex.EncodeToString(span.GetTraceId())
				c.spans[id] = append(c.spans[id], service+": "+span.GetName())
			}
		}
	}
}

func (c *traces) of(id string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.spans[id]
}

func TestOneTraceRunsFromTheCallerToTheDeployment(t *testing.T) {
	received := &traces{spans: map[string][]string{}}
	endpoint := httptest.NewServer(received)
	t.Cleanup(endpoint.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.URL)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
	t.Setenv("BERTH_LOG_LEVEL", "debug")
	s := newSerialStack(t)

	const id = "4bf92f3577b34da6a3ce929d0e0e4736"
	app := s.server.Call(http.MethodPut, apps+"/web", `{"spec": `+webSpec+`}`,
		"Traceparent", "00-"+id+"-00f067aa0ba902b7-01", "Idempotency-Key", "first-deploy").App(t)
	require.Contains(t, app.GetTraceParent(), id)
	s.ready("web")
	testkit.Eventually(t, func(c *assert.CollectT) {
		require.Subset(c, received.of(id), []string{
			"berth-server: berth.v1.AppServices/ApplyAppService", "berth-server: postgres write", "berth-reconciler: create AppService",
		})
		require.Regexp(c, "berth-reconciler: [^\n]*Deployment", strings.Join(received.of(id), "\n"))
	})
	s.server.Await(`"request_id":"first-deploy".*"app":"environments/dev/appServices/web".*"trace_id":"` + id + `"`)
	require.NotContains(t, s.kubectl("get", "deployment", "web", "-o", "yaml"), id)
}
