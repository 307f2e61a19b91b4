package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
	"berth.dev/berth/test/harness/chart"
)

func TestBothPortsSpeakTLSAndTakeANewCertificateInPlace(t *testing.T) {
	s := newServer(t)
	cert, key := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
	first := testkit.WriteCertificate(t, cert, key)
	secure := harness.Start(t, program("berthd"), "server", "--database-url", s.database, "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0",
		"--admin-token-file", harness.File(t, harness.Token), "--tls-cert-file", cert, "--tls-key-file", key)
	ports := secure.Await(`"rest":"(.+?)","grpc":"(.+?)"`)
	s.front.Retarget(ports[1])
	s.startReconciler("--ca-file", cert, "--token-file", harness.File(t, s.clusterToken("local")))
	s.deploy("web", `{"image": "nginx"}`)

	served := func(c require.TestingT, roots *x509.CertPool) {
		config := &tls.Config{RootCAs: roots, NextProtos: []string{"h2"}}
		conn, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", ports[1])
		require.NoError(c, err)
		_ = conn.Close()
		browser := &http.Client{Transport: &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true}}
		defer browser.CloseIdleConnections()
		response, err := browser.Do(testkit.Request(t, http.MethodGet, "https://"+ports[0]+apps+"/web", "", "Authorization", "Bearer "+harness.Token))
		require.NoError(c, err)
		defer response.Body.Close()
		require.Equal(c, []string{"200 OK", "HTTP/2.0"}, []string{response.Status, response.Proto})
	}
	require.NoError(t, os.WriteFile(key, []byte("half written"), 0o600))
	testkit.Eventually(t, func(c *assert.CollectT) {
		served(c, first)
		require.Contains(c, secure.Output(), "keeping the former certificate")
	})
	second := testkit.WriteCertificate(t, cert, key)
	testkit.Eventually(t, func(c *assert.CollectT) { served(c, second) })
	s.deploy("web", `{"image": "nginx:2"}`)
	require.Equal(t, 1, strings.Count(s.reconciler.Output(), "connected to the server\""), "the reconciler kept its connection")
}

func TestNoSecretReachesLogsErrorsMetricsOrHistory(t *testing.T) {
	const value = "hunter2-value"
	s := newServer(t)
	s.server.Stop()
	database, err := url.Parse(s.database)
	require.NoError(t, err)
	password, hasOne := database.User.Password()
	require.True(t, hasOne)
	postgres := testkit.NewProxy(t, database.Host)
	database.Host = postgres.Address()

	metrics := []string{chart.FreeAddress(), chart.FreeAddress()}
	process := harness.Start(t, program("berthd"), "server", "--database-url", database.String(), "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0",
		"--admin-token-file", harness.File(t, harness.Token), "--log-level", "debug", "--metrics-listen", metrics[0])
	ports := process.Await(`"rest":"(.+?)","grpc":"(.+?)"`)
	s.server = &harness.Server{Process: process, API: harness.Dial(t, ports[1]), REST: "http://" + ports[0], GRPC: ports[1]}
	s.front.Retarget(ports[1])
	token := s.clusterToken("local")
	s.startReconciler("--log-level", "debug", "--metrics-listen", metrics[1], "--token-file", harness.File(t, token))

	secretive := `"env": [{"name": "KEY", "value": "` + value + `"}], "files": [{"path": "/key", "content": "` + value + `"}]`
	s.deploy("web", `{"image": "nginx", `+secretive+`}`)
	s.kubectl("set", "env", "deployment/web", "KEY="+value+"-by-hand")
	s.awaitStory("web", "CREATED 1", "ROLLOUT_SUCCEEDED 1", "DRIFT_REPAIRED 1")
	s.patch("web", `{"image": "nginx:sim-crash"}`)
	s.wait("web", "", "FAILED")

	var seen []string
	refused := func(token, method, path, body string) {
		response := testkit.Call(t, method, s.server.REST+path, body, "Authorization", "Bearer "+token)
		require.NotEqual(t, http.StatusOK, response.Code, body)
		seen = append(seen, response.Body)
	}
	for _, spec := range []string{
		`{"env": [{"name": "KEY", "value": "` + value + `\u0000"}]}`,
		`{"env": [{"name": "KEY", "value": ["` + value + `"]}]}`,
		`{"env": [{"name": "KEY", "value": "` + value + `", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}]}`,
		`{"env": [{"name": "KEY", "value": "` + value + `"}, {"name": "KEY", "value": "` + value + `"}]}`,
		`{"env": ["KEY=` + value + `"]}`, `{"env": {"KEY": "` + value + `"}}`, `{"env": [{"name": "KEY=` + value + `"}]}`,
		`{"env": [{"name": "KEY", "value": ` + value + `}]}`,
		`{"files": [{"path": "key", "content": "` + value + `"}]}`,
	} {
		refused(harness.Token, http.MethodPatch, apps+"/web", `{"spec": `+spec+`}`)
	}
	refused(token, http.MethodGet, apps, "")
	refused(token+"x", http.MethodGet, apps, "")
	refused(harness.Token+"x", http.MethodGet, apps, "")
	seen = append(seen, s.server.Call(http.MethodGet, "/v1/environments/-/events", "").Body, s.kubectl("get", "events", "-o", "yaml"))
	for _, address := range metrics {
		response := testkit.Call(t, http.MethodGet, "http://"+address+"/metrics", "")
		require.Contains(t, response.Body, "go_goroutines")
		seen = append(seen, response.Body)
	}
	require.NotContains(t, dumpOf(t, s.database, "tokens", "idempotency_keys", "events"), hex.EncodeToString([]byte(token)), "only a hash is stored")
	postgres.Retarget("")
	postgres.Cut()
	refused(harness.Token, http.MethodGet, apps, "")
	s.server.Await("background work is failing")

	for _, broken := range []string{database.String(), strings.Replace(database.String(), "@", "@[", 1), "host=127.0.0.1 port=x password=" + password} {
		failed := harness.Start(t, program("berthd"), "migrate", "--database-url", broken)
		require.Error(t, failed.Wait())
		seen = append(seen, failed.Output())
	}
	for _, text := range append(seen, s.server.Output(), s.reconciler.Output()) {
		for _, secret := range []string{value, token, harness.Token, password} {
			require.NotContains(t, text, secret)
		}
	}
}

// dumpOf returns every row of some tables as text, in which bytes are hexadecimal.
func dumpOf(t *testing.T, database string, tables ...string) (dump string) {
	db, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer db.Close(context.Background())
	for _, table := range tables {
		var rows string
		require.NoError(t, db.QueryRow(t.Context(), `select coalesce(string_agg(t::text, ' '), '') from `+table+` t`).Scan(&rows))
		dump += rows
	}
	return dump
}

func TestOneCallerCannotTakeAllOfTheServersCapacity(t *testing.T) {
	const capacity = 4
	s := newServer(t)
	s.apply("web", webSpec)
	small := harness.StartServer(t, program("berthd"), s.database, "--max-in-flight", fmt.Sprint(capacity))
	var other pb.Token
	small.Call(http.MethodPost, "/v1/tokens", `{"displayName": "other", "grants": [{"role": "viewer", "environment": "dev"}]}`).Into(t, &other)
	conn, err := pgx.Connect(t.Context(), s.database)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `begin; select from app_services for update`)
	require.NoError(t, err)

	answers := make(chan testkit.Response, capacity)
	for range capacity {
		request := testkit.Request(t, http.MethodPost, small.REST+apps+"/web:restart", "", "Authorization", "Bearer "+harness.Token)
		go func() {
			answer, _ := testkit.Do(request)
			answers <- answer
		}()
	}
	(<-answers).Failed(t, http.StatusTooManyRequests, "RATE_LIMITED")
	testkit.Call(t, http.MethodGet, small.REST+apps+"/web", "", "Authorization", "Bearer "+other.GetSecret()).App(t)
	_, err = conn.Exec(t.Context(), `rollback`)
	require.NoError(t, err)
	for range capacity - 1 {
		(<-answers).App(t)
	}
}
