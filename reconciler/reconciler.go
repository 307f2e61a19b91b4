// Package reconciler assembles what runs in each cluster: the workload operator
// and, given a server, the mirror and the reporter.
package reconciler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"berth.dev/berth/client"
	"berth.dev/berth/internal/version"
	"berth.dev/berth/reconciler/internal/check"
	"berth.dev/berth/reconciler/internal/gate"
	"berth.dev/berth/reconciler/internal/informers"
	"berth.dev/berth/reconciler/internal/link"
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/prometheus"
	"berth.dev/berth/reconciler/internal/tunnel"
	"berth.dev/berth/reconciler/internal/workload"
)

// Config configures a reconciler.
type Config struct {
	// Kubernetes says how to reach the cluster.
	Kubernetes *rest.Config
	// Server is Berth's API. If it is nil, only the operator runs.
	Server *client.Client
	// Tunnels carries logs and shells to the same API, so that they cannot crowd the link's connection. The default is Server.
	Tunnels *client.Client
	// Cluster is this cluster's id on that server.
	Cluster string
	// Namespaces, unless empty, are the only ones to serve.
	Namespaces []string
	// DependencyKinds are the kinds of resource that an app may wait for.
	DependencyKinds []schema.GroupKind
	// PrometheusURL, unless empty, is where the checks of canaries are asked.
	PrometheusURL string
	// LeaseNamespace holds the Lease of the leader election. If it is empty, there is no election.
	LeaseNamespace string
	// MetricsAddress, unless empty, is where to serve /metrics, /healthz and /readyz.
	MetricsAddress string
	// Handlers are served there too, by path.
	Handlers map[string]http.Handler
	// Log defaults to slog's.
	Log *slog.Logger
}

var errNoCRD = errors.New("the cluster does not serve AppServices; install the CRD with the chart or make install")

// Run reconciles until ctx ends. It fails if it loses the lead, as a process
// that may have been frozen should not trust what it has in memory.
func Run(ctx context.Context, config Config) error {
	config.Log = slog.New(stopLog{cmp.Or(config.Log, slog.Default()).Handler(), ctx.Err})
	config.Kubernetes = rest.CopyConfig(config.Kubernetes)
	config.Kubernetes.UserAgent = "berth-reconciler/" + version.String()
	config.Kubernetes.QPS = -1 // The API server's own priority and fairness is the limit.
	// Warnings would be logged, and those of admission can quote a variable.
	config.Kubernetes.WarningHandlerWithContext = rest.NoWarnings{}

	judge, err := prometheus.New(config.PrometheusURL)
	if err != nil {
		return err
	}
	if err := awaitCluster(ctx, config); err != nil {
		return err
	}
	watermark, factory := new(link.Watermark), new(informers.Factory)
	election, err := newElection(config, watermark)
	if err != nil {
		return fmt.Errorf("reach the cluster: %w", err)
	}
	leader, err := newWork(config, factory)
	if meta.IsNoMatchError(err) {
		return errNoCRD
	}
	if err != nil {
		return fmt.Errorf("reach the cluster: %w", err)
	}
	operator, err := workload.New(ctx, leader.manager, workload.Config{
		Namespaces: config.Namespaces, DependencyKinds: config.DependencyKinds, Prometheus: judge, Informers: factory, Log: config.Log,
	})
	if err != nil {
		return err
	}
	if err := gate.Add(leader.manager, config.Namespaces, config.Log); err != nil {
		return err
	}
	if config.Server != nil {
		if err := addLink(ctx, leader.manager, config, operator, watermark); err != nil {
			return err
		}
	}
	// A standby that could not lead must not be ready, or an upgrade would stop the leader that can.
	if err := await(ctx, config, "waiting to read the cluster", factory.Check); err != nil {
		return err
	}
	if err := election.Add(leader); err != nil {
		return err
	}
	return election.Start(ctx)
}

func addLink(ctx context.Context, manager ctrl.Manager, config Config, operator *workload.Controller, watermark *link.Watermark) error {
	requests := tunnel.NewMux(cmp.Or(config.Tunnels, config.Server), config.Cluster, config.Log)
	if err := serveInstances(manager, requests); err != nil {
		return err
	}
	checker := &check.Checker{Client: manager.GetClient(), Live: manager.GetAPIReader(), Rehearser: operator.Rehearser, Namespaces: config.Namespaces, Log: config.Log}
	tunnel.Handle(requests, checker.Check)
	return link.Add(ctx, manager, link.Config{
		Server: config.Server, Cluster: config.Cluster, Watermark: watermark, LogTail: operator.LogTail, Requests: requests,
		Mirror: mirror.Config{Namespaces: config.Namespaces, Log: config.Log, CleanUp: operator.CleanUp, Repaired: operator.NoteRepair},
	})
}
