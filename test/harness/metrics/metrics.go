// Package metrics runs a real Prometheus that scrapes the pods of canaries.
package metrics

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"berth.dev/berth/internal/local/prometheus"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/test/harness"
)

// The queries of docs/canaries.md, over a range that suits a test.
const (
	ErrorRate = `(sum(rate(http_requests_total{namespace="$namespace", pod=~"$pods", code=~"5.."}[30s])) or vector(0))` +
		` / sum(rate(http_requests_total{namespace="$namespace", pod=~"$pods"}[30s]))`
	Latency = `histogram_quantile(0.99, sum by (le) (rate(http_request_duration_seconds_bucket{namespace="$namespace", pod=~"$pods"}[30s])))`
)

// Failing is the tag of an image that passes its probes and answers 500.
const Failing = "answers-500"

// Config says what to scrape, and where to listen.
type Config struct {
	// Kubernetes has the canaries' pods. If it is nil, nothing is scraped.
	Kubernetes kubernetes.Interface
	// Host is the address to listen on.
	Host string
	// Simulated says that the pods run no program, so their metrics are made up from their image's tag.
	Simulated bool
}

// Start runs Prometheus until the test ends, and returns its URL.
func Start(tb testing.TB, config Config) string {
	tb.Helper()
	bin, err := prometheus.Ensure(tb.Context())
	require.NoError(tb, err)
	// Debian's build may lack discovery in Kubernetes, so it is told of the pods over HTTP.
	routes := http.NewServeMux()
	if config.Kubernetes != nil {
		routes.HandleFunc("/targets", config.listTargets)
	}
	routes.HandleFunc("/simulated", simulate)
	server := httptest.NewServer(routes)
	tb.Cleanup(server.Close)

	settings := harness.File(tb, fmt.Sprintf(`scrape_configs:
  - {job_name: pods, scrape_interval: 2s, scrape_timeout: 2s, http_sd_configs: [{url: "%s/targets", refresh_interval: 2s}]}`, server.URL))
	process := harness.Start(tb, filepath.Join(bin, "prometheus"),
		"--config.file", settings, "--storage.tsdb.path", tb.TempDir(), "--web.listen-address", net.JoinHostPort(config.Host, "0"))
	address := process.Await(`msg="Listening on" address=(\S+)`)[0]
	process.Await("Server is ready to receive web requests")
	return "http://" + address
}

type target struct {
	Targets []string          `json:"targets"`
	Labels  map[string]string `json:"labels"`
}

func (c Config) listTargets(w http.ResponseWriter, r *http.Request) {
	pods, err := c.Kubernetes.CoreV1().Pods("").List(r.Context(), metav1.ListOptions{LabelSelector: berthv1.LabelCanaryOf, ResourceVersion: "0"})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	targets := []target{}
	for _, pod := range pods.Items {
		found := target{[]string{net.JoinHostPort(pod.Status.PodIP, "8080")}, map[string]string{"namespace": pod.Namespace, "pod": pod.Name}}
		if c.Simulated {
			found.Targets[0], found.Labels["__metrics_path__"], found.Labels["__param_image"] = r.Host, "/simulated", pod.Spec.Containers[0].Image
		}
		if pod.Status.Phase == corev1.PodRunning {
			targets = append(targets, found)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(targets) // Prometheus asks again.
}

// simulate answers for a pod that has served a request each second, in less than 100 ms.
func simulate(w http.ResponseWriter, r *http.Request) {
	code := http.StatusOK
	if strings.Contains(r.FormValue("image"), Failing) {
		code = http.StatusInternalServerError
	}
	fmt.Fprintf(w, `http_requests_total{code="%[1]d"} %[2]d
http_request_duration_seconds_bucket{le="0.1"} %[2]d
http_request_duration_seconds_bucket{le="+Inf"} %[2]d
`, code, time.Now().Unix())
}
