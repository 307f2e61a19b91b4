// Package link connects a cluster to the server: intents come down, and reports go up.
package link

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/mirror/copies"
	"berth.dev/berth/reconciler/internal/report"
	"berth.dev/berth/reconciler/internal/tasks"
	"berth.dev/berth/reconciler/internal/tunnel"
)

// connected is a vector so that the operator alone, which never sets it, has no such series.
var connected = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "berth_server_connected", Help: "Whether this reconciler has a stream to the server. Only the leader does.",
}, nil)

// link holds the stream to the server. Only the leader runs it.
type link struct {
	server   *client.Client
	cluster  identity
	mirror   *mirror.Controller
	reporter *report.Reporter
	tasks    *tasks.Controller
	requests *tunnel.Mux
	log      *slog.Logger

	watermark *Watermark
	session   session
	// progressed says that the server has stored something from the present stream.
	progressed bool
}

// Config configures a link.
type Config struct {
	Server *client.Client
	// Cluster is this cluster's id on the server.
	Cluster   string
	Watermark *Watermark
	Mirror    mirror.Config
	LogTail   report.LogTail
	// Requests answers what the server asks of the cluster.
	Requests *tunnel.Mux
}

// Add gives a manager the link of a cluster, with its mirror and its reporter.
func Add(ctx context.Context, manager ctrl.Manager, config Config) (err error) {
	mirroring := config.Mirror
	l := &link{server: config.Server, watermark: config.Watermark, requests: config.Requests, log: mirroring.Log}
	if l.cluster, err = newIdentity(config.Cluster, manager.GetConfig()); err != nil {
		return err
	}
	// The mirror would ask for this informer only as it starts, which is too late for a standby to check it.
	if _, err := manager.GetCache().GetInformer(ctx, copies.Metadata()); err != nil {
		return err
	}
	mirroring.Intents = new(mirror.Intents)
	mirroring.Copies = copies.New(manager.GetClient(), manager.GetAPIReader())
	if err := manager.Add(mirroring.Copies); err != nil {
		return err
	}
	if l.reporter, err = report.New(ctx, manager.GetCache(), mirroring.Intents, mirroring.Copies, config.LogTail); err != nil {
		return err
	}
	mirroring.Settled = l.reporter.Mark
	if l.mirror, err = mirror.New(manager, mirroring); err != nil {
		return err
	}
	if l.tasks, err = tasks.New(manager, mirroring.Copies, mirroring.Log); err != nil {
		return err
	}
	tunnel.Handle(l.requests, l.mirror.RemoveNamespace)
	connected.WithLabelValues().Set(0)
	return manager.Add(l)
}

// Start keeps the link up until ctx ends. The workload goes on without it.
func (l *link) Start(ctx context.Context) error {
	var pause client.Backoff
	var lastFailure string
	for {
		resuming := l.session.acknowledged
		l.progressed = false
		err := l.connect(ctx, func() {
			l.log.Info("connected to the server", "cluster", l.cluster.id)
			pause, lastFailure = client.Backoff{}, ""
		})
		if client.Reason(err) == pb.Failure_CONNECTION_REPLACED {
			if l.session = (session{}); resuming && !l.progressed {
				continue // The server only wants the whole state.
			}
		} else if l.progressed {
			pause = client.Backoff{} // A proxy may cut every stream, and each gets further.
		}
		if ctx.Err() == nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			l.logFailure(err)
		}
		if !pause.Wait(ctx, err) {
			return nil
		}
	}
}

func (l *link) logFailure(err error) {
	if client.Reason(err) == pb.Failure_WRONG_CLUSTER {
		l.log.Error("the server refuses this Kubernetes cluster under that id; check --cluster and --kubeconfig. Apps keep running",
			"cluster", l.cluster.id, "error", err)
		return
	}
	l.log.Warn("not connected to the server; apps keep running", "error", err)
}

// connect runs one stream to its end, and calls synced once it has every intent.
func (l *link) connect(ctx context.Context, synced func()) error {
	hello, err := l.cluster.hello(ctx)
	if err != nil {
		return err
	}
	if hello.Resume = l.session.acknowledged; !hello.GetResume() {
		stamps, err := l.reporter.Stamps(ctx)
		if err != nil {
			return err
		}
		l.session = newSession(stamps)
	}
	if l.mirror.HasFallenBehind(ctx) {
		l.session.cursor = ""
	}
	if hello.Cursor = l.session.cursor; hello.GetCursor() == "" {
		l.mirror.Intents.Clear()
	}
	hello.Watermark, hello.Tunnels = l.watermark.Get(), true
	// A request has a call of its own, which outlasts this stream.
	life := ctx
	serve := func(ticket string) { go l.requests.Serve(life, ticket) }
	defer l.mirror.Intents.SetAside()
	defer l.tasks.Disconnect()
	defer connected.WithLabelValues().Set(0)
	group, ctx := errgroup.WithContext(ctx)
	complete := make(chan struct{})
	markComplete := sync.OnceFunc(func() {
		l.mirror.Complete()
		close(complete)
		connected.WithLabelValues().Set(1)
		synced()
	})
	group.Go(func() error {
		stream, err := l.server.Sync(ctx)
		if err != nil {
			return err
		}
		up := newUplink(stream)
		group.Go(func() error { return l.send(ctx, up, hello, complete) })
		return l.receive(ctx, up, markComplete, serve)
	})
	return group.Wait()
}

func (l *link) receive(ctx context.Context, up *uplink, markComplete func(), serve func(ticket string)) error {
	for {
		response, err := up.stream.Recv()
		if err != nil {
			return err
		}
		if response.GetAcknowledged() > 0 {
			up.acknowledge(response.GetAcknowledged())
			l.session.acknowledged, l.progressed = true, true
		}
		if watermark := response.GetWatermark(); watermark != "" {
			l.watermark.Set(watermark)
		}
		if intent := response.GetIntent(); intent != nil {
			if l.session.cursor != "" && l.mirror.Intents.IsNew(intent) {
				// The app may have been recovered from this cluster, and the server dropped the reports that came before it.
				l.tasks.Repeat(intent.GetAppService().GetUid())
			}
			l.mirror.Receive(ctx, intent)
		}
		if ticket := response.GetTicket(); ticket != "" {
			serve(ticket)
		}
		if order := response.GetTaskOrder(); order != nil {
			l.tasks.Receive(order)
		}
		l.mirror.Copies.Receive(response.GetSecrets())
		if response.GetComplete() {
			l.session.cursor = response.GetCursor()
			markComplete()
		}
	}
}

func (l *link) send(ctx context.Context, up *uplink, hello *pb.Hello, complete <-chan struct{}) error {
	err := l.session.introduce(ctx, up, hello)
	if err == nil {
		reporters, ctx := errgroup.WithContext(ctx)
		send := func(news *pb.Report) (*report.Receipt, error) {
			return up.send(ctx, &pb.SyncRequest{Message: &pb.SyncRequest_Report{Report: news}})
		}
		reporters.Go(func() error { return l.reporter.Run(ctx, complete, &l.session.told, send) })
		reporters.Go(func() error { return l.tasks.Run(ctx, hello.GetResume(), send) })
		err = reporters.Wait()
	}
	if errors.Is(err, io.EOF) {
		return nil // The stream has ended, and Recv has the reason.
	}
	return err
}
