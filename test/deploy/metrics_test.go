package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
	"berth.dev/berth/test/harness/chart"
)

func TestTheAlertsTheDashboardAndTheManualNameOnlyRealMetrics(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	prometheus := s.startPrometheus(s.exerciseBerth())
	requireSeries := func(expr string) {
		testkit.Eventually(t, func(c *assert.CollectT) { require.NotEmpty(c, prometheus.query(c, expr), expr) })
	}

	for _, expr := range dashboardQueries(t) {
		requireSeries(expr)
	}
	for _, rule := range slices.Concat(alertsOf(t, "server"), alertsOf(t, "reconciler")) {
		require.NotEmpty(t, selectorsIn(rule.Expr), rule.Alert)
		for _, selector := range selectorsIn(rule.Expr) {
			requireSeries(selector)
		}
		for _, label := range regexp.MustCompile(`\$labels\.(\w+)`).FindAllStringSubmatch(rule.Annotations["summary"], -1) {
			require.Contains(t, prometheus.query(t, selectorsIn(rule.Expr)[0])[0], label[1], rule.Alert)
		}
	}

	var served, documented []string
	for _, series := range prometheus.query(t, `count by (__name__) ({__name__=~"berth_.*", __name__!~".*_seconds_(count|sum)"})`) {
		served = append(served, strings.TrimSuffix(series["__name__"], "_bucket"))
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(berth_\\w+)`").FindAllStringSubmatch(readFile(t, checkout, "docs/operations.md"), -1) {
		documented = append(documented, row[1])
	}
	require.ElementsMatch(t, served, documented)
}

// exerciseBerth gives each metric something to count, and returns where to scrape them.
func (s *site) exerciseBerth() (server, reconciler string) {
	t := s.t
	server, reconciler = chart.FreeAddress(), chart.FreeAddress()
	s.kubectl("apply", "--server-side", "-f", checkout+"/deploy/crd")
	s.awaitCRD()
	api := startThroughAnOutage(t, "--metrics-listen", server, "--webhook-allowed-networks", "127.0.0.1/32")
	api.Call(http.MethodPost, "/v1/clusters?clusterId=home", "").Into(t, new(pb.Cluster))
	api.Call(http.MethodPost, "/v1/environments?environmentId=shop", `{"cluster": "home"}`).Into(t, new(pb.Environment))
	harness.Start(t, program("berthd"), "reconciler", "--server", api.GRPC, "--cluster", "home",
		"--token-file", harness.File(t, harness.Token), "--kubeconfig", s.kubeconfig, "--metrics-listen", reconciler)

	var attempts atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if attempts.Add(1) == 1 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(receiver.Close)
	api.Call(http.MethodPost, "/v1/environments/shop/webhooks?webhookId=chat", `{"url": "`+receiver.URL+`"}`).Into(t, new(pb.Webhook))

	const web = "/v1/environments/shop/appServices/web"
	api.Call(http.MethodGet, web, "").Failed(t, http.StatusNotFound, "NOT_FOUND")
	for range 2 {
		api.Call(http.MethodPut, web, `{"spec": {"image": "nginx"}}`, "Idempotency-Key", "once").App(t)
	}
	api.Call(http.MethodGet, web+":wait", "").Into(t, new(pb.WaitAppServiceResponse))
	api.Call(http.MethodGet, web+"/instances", "").Into(t, new(pb.ListInstancesResponse))
	api.Call(http.MethodPut, web, `{"spec": {"image": "nginx", "adopt": true}}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.adopt")
	s.kubectl("-n", "shop", "set", "image", "deployment/web", "*=other")
	return server, reconciler
}

// startThroughAnOutage returns a server that has failed a call for want of Postgres.
func startThroughAnOutage(t *testing.T, flags ...string) *harness.Server {
	database, err := url.Parse(postgrestest.NewDatabase(t))
	require.NoError(t, err)
	postgres, link := database.Host, testkit.NewProxy(t, database.Host)
	database.Host = link.Address()
	server := harness.StartServer(t, program("berthd"), database.String(), flags...)
	awaitCode := func(code int) {
		testkit.Eventually(t, func(c *assert.CollectT) { require.Equal(c, code, server.Call(http.MethodGet, "/v1/clusters", "").Code) })
	}
	link.Retarget("")
	link.Cut()
	awaitCode(http.StatusServiceUnavailable)
	link.Retarget(postgres)
	awaitCode(http.StatusOK)
	return server
}

// prometheus is a real one, which scrapes both processes.
type prometheus struct {
	t       *testing.T
	address string
}

func (s *site) startPrometheus(server, reconciler string) prometheus {
	address, config := chart.FreeAddress(), s.file(fmt.Sprintf(`
global: {scrape_interval: 2s}
scrape_configs:
  - {job_name: berth-server, static_configs: [{targets: [%q]}]}
  - {job_name: berth-reconciler, static_configs: [{targets: [%q]}]}`, server, reconciler))
	harness.Start(s.t, prometheusTool("prometheus"), "--config.file", config, "--storage.tsdb.path", s.t.TempDir(), "--web.listen-address", address).
		Await("ready to receive")
	return prometheus{s.t, address}
}

// query returns the labels of each series that an expression gives.
func (p prometheus) query(t require.TestingT, expr string) (series []map[string]string) {
	response := testkit.Call(p.t, http.MethodGet, "http://"+p.address+"/api/v1/query?query="+url.QueryEscape(expr), "")
	require.Equal(t, http.StatusOK, response.Code, "%s: %s", expr, response.Body)
	var answer struct {
		Data struct {
			Result []struct{ Metric map[string]string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(response.Body), &answer))
	for _, result := range answer.Data.Result {
		series = append(series, result.Metric)
	}
	return series
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(readFile(t, monitoring, "dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"))
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

var (
	syntax         = regexp.MustCompile(`\w+ (by|without) \(.*?\)|\[\w+\]|\b(and|or|unless)\b`)
	nameOrFunction = regexp.MustCompile(`[a-z_]\w*(\{.*?\}|\()?`)
)

// selectorsIn returns the metrics that an expression reads, with their matchers.
func selectorsIn(expr string) []string {
	words := nameOrFunction.FindAllString(syntax.ReplaceAllString(expr, ""), -1)
	return slices.DeleteFunc(words, func(word string) bool { return strings.HasSuffix(word, "(") })
}
