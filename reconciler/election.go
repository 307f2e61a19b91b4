package reconciler

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"berth.dev/berth/reconciler/internal/link"
	"berth.dev/berth/reconciler/internal/queue"
)

// newElection returns a manager that serves the metrics and the probes, and starts what is added to it
// once this process leads. It also fences config.Kubernetes with the lease, for every later client.
//
// The controllers have another manager, in [work], because a manager fills its cache before it stands for
// election. That cache could be behind the last leader's writes, and the new leader would undo them.
func newElection(config Config, watermark *link.Watermark) (ctrl.Manager, error) {
	options := ctrl.Options{
		Logger: logr.FromSlogHandler(config.Log.Handler()),
		Metrics: metricsserver.Options{
			BindAddress:   cmp.Or(config.MetricsAddress, "0"),
			ExtraHandlers: map[string]http.Handler{"/healthz": http.HandlerFunc(serveHealth), "/readyz": http.HandlerFunc(serveOK)},
		},
	}
	maps.Copy(options.Metrics.ExtraHandlers, config.Handlers)
	if config.LeaseNamespace == "" {
		return ctrl.NewManager(config.Kubernetes, options)
	}
	lease, err := newLease(config.Kubernetes, config.LeaseNamespace, watermark)
	if err != nil {
		return nil, err
	}
	lease.elect(&options)
	config.Kubernetes.Wrap(lease.fence)
	election, err := ctrl.NewManager(config.Kubernetes, options)
	if err != nil {
		return nil, err
	}
	return election, election.Add(lease)
}

func serveHealth(w http.ResponseWriter, r *http.Request) {
	if queue.Stuck() {
		http.Error(w, "a worker is stuck", http.StatusServiceUnavailable)
		return
	}
	serveOK(w, r)
}

func serveOK(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
