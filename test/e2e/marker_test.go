package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
)

// The values that must not get out. The second is also a fault, whose last words repeat it.
const (
	marker         = "marker-3141592653589793"
	crashingMarker = "sim-crash-after-0h0m0s0ms265358us979323ns"
)

// sink keeps all that is posted to it.
type sink struct {
	*httptest.Server
	mu     sync.Mutex
	bodies strings.Builder
}

func newSink(t *testing.T) *sink {
	s := new(sink)
	s.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		fmt.Fprintf(&s.bodies, "%v %s\n", r.Header, body)
	}))
	t.Cleanup(s.Close)
	return s
}

// await returns all that was posted, once that has some text in it.
func (s *sink) await(t *testing.T, text string) (all string) {
	testkit.Eventually(t, func(c *assert.CollectT) {
		s.mu.Lock()
		defer s.mu.Unlock()
		all = s.bodies.String()
		require.True(c, strings.Contains(all, text), "nothing about %s has come", text)
	})
	return all
}

// disguises returns the forms in which a value could get out.
func disguises(value string) []string {
	sum := sha256.Sum256([]byte(value))
	forms := []string{value, hex.EncodeToString([]byte(value)), hex.EncodeToString(sum[:8]), string(sum[:8]), base64.StdEncoding.EncodeToString(sum[:9])}
	for shift := range 3 { // Base64 depends on where in a longer text the value starts.
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(value[shift:shift+15])))
	}
	return forms
}

func TestAValueGetsOutNowhere(t *testing.T) {
	traces, hooks := newSink(t), newSink(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", traces.URL)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
	t.Setenv("BERTH_LOG_LEVEL", "debug")
	t.Setenv("BERTH_WEBHOOK_ALLOWED_NETWORKS", "127.0.0.1/32")
	t.Setenv("BERTH_METRICS_LISTEN", "127.0.0.1:0")
	s := newSerialStack(t)
	s.server.Call(http.MethodPost, "/v1/environments/dev/webhooks?webhookId=all", `{"url": "`+hooks.URL+`"}`).Into(t, new(pb.Webhook))

	var replies strings.Builder
	call := func(code int, method, path, body string, headers ...string) {
		t.Helper()
		body = strings.NewReplacer("MARKER64", base64.StdEncoding.EncodeToString([]byte(marker)), "MARKER", marker).Replace(body)
		response := s.server.Call(method, "/v1/environments/dev"+path, body, headers...)
		require.Equal(t, code, response.Code, response.Body)
		fmt.Fprintln(&replies, response)
	}
	const db, good = "/secrets/db", `{"data": {"url": "MARKER"}, "binaryData": {"der": "MARKER64"}}`
	call(200, http.MethodPut, db+"?validateOnly=true", good)
	call(200, http.MethodPut, db, good, "Idempotency-Key", "first")
	call(200, http.MethodPut, db, good, "Idempotency-Key", "first")
	call(422, http.MethodPut, db, `{"data": {"url": "MARKER-2"}}`, "Idempotency-Key", "first")
	call(412, http.MethodPut, db, good, "If-Match", "stale")
	call(413, http.MethodPatch, db, `{"data": {"big": "`+strings.Repeat("MARKER", 20_000)+`"}}`)
	for _, faulty := range []string{
		`{"data": {"url": MARKER}}`, `{"data": {"url": "MARKER`, `{"data": {"url": "MARKER\x"}}`, `{"data": "MARKER"}`, `"MARKER"`, `url=MARKER`,
		`{"data": {"url": ["MARKER"]}}`, `{"data": {"a b": "MARKER"}}`, `{"data": {"url": "MARKER\u0000"}}`, `{"binaryData": {"url": "MARKER!"}}`,
		`{"data": {"url": "MARKER", "url": "MARKER"}}`, `{"data": {"url": "MARKER"}, "binaryData": {"url": "MARKER64"}}`, `{"stringData": {"url": "MARKER"}}`,
		`{"type": "kubernetes.io/tls", "data": {"tls.crt": "-----BEGIN MARKER-----\nAA==\n-----END MARKER-----", "tls.key": "MARKER"}}`,
		`{"type": "kubernetes.io/dockerconfigjson", "data": {".dockerconfigjson": "{\"auths\": MARKER}"}}`,
	} {
		call(400, http.MethodPut, db, faulty)
		call(400, http.MethodPatch, db, faulty)
	}
	_, err := s.server.API.ApplySecret(t.Context(), &pb.ApplySecretRequest{Environment: "dev", SecretId: "db", Secret: &pb.Secret{Data: map[string]string{"a b": marker}}})
	require.Error(t, err)
	fmt.Fprintln(&replies, err)

	s.deploy("web", `{`+usingDB+`, "restartOnConfigChange": true, "rollout": {"minReadySeconds": 3, "autoRollback": true}}`)
	require.Equal(t, marker, s.valueOf("web"))
	call(400, http.MethodPut, db, `{"data": {"other": "MARKER"}}`)
	call(400, http.MethodDelete, db, "")
	call(200, http.MethodPatch, db, `{"data": {"url": "`+crashingMarker+`"}}`)
	fmt.Fprintln(&replies, s.waitSecret("db", "FAILED"))
	hooks.await(t, "ROLLED_BACK")
	call(200, http.MethodPost, db+":rollback", "")
	s.waitSecret("db", "ROTATED")

	t.Log("a write is retried across the death of a server")
	firstLog := s.server.Process
	call(200, http.MethodPatch, db, `{"data": {"more": "MARKER"}}`, "Idempotency-Key", "again")
	s.server.Kill()
	s.startServer()
	call(200, http.MethodPatch, db, `{"data": {"more": "MARKER"}}`, "Idempotency-Key", "again")
	s.waitSecret("db", "ROTATED")
	call(200, http.MethodPost, db+":revoke", "")
	for _, path := range []string{db, db + ":wait", "/secrets", "/appServices", "/appServices/web/revisions", "/events?pageSize=1000"} {
		call(200, http.MethodGet, path, "")
	}
	require.Contains(t, replies.String(), "the image tag is [redacted]", "the crash's last words must be among what is searched")

	places := map[string]string{
		"the cluster":  s.kubectl("get", "appservices,deployments,events,configmaps", "-o", "yaml"),
		"the database": postgrestest.Dump(t, s.database),
	}
	s.remove("web", "")
	call(200, http.MethodDelete, db, "")
	places["the replies"] = replies.String()
	places["the webhook"] = hooks.await(t, "DELETE_REQUESTED")
	places["the traces"] = traces.await(t, "Secrets/DeleteSecret")
	places["the logs"] = firstLog.Output() + s.server.Output() + s.reconciler.Output()
	places["the metrics"] = testkit.Call(t, http.MethodGet, "http://"+s.server.Await(`"msg":"serving metrics".*"address":"(.+?)"`)[0]+"/metrics", "").Body
	for place, text := range places {
		require.Regexp(t, "(?i)secret", text, "%s must have been heard from", place)
		for _, form := range append(disguises(marker), disguises(crashingMarker)...) {
			require.False(t, strings.Contains(text, form), "%s has %q", place, form)
		}
	}
}
