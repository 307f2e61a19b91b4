// Package link connects a cluster to the server: intents come down, and reports go up.
package link

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/report"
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
	log      *slog.Logger
}

// Add gives a manager the link of a cluster, with its mirror and its reporter.
func Add(ctx context.Context, manager ctrl.Manager, server *client.Client, cluster string, mirroring mirror.Config, logTail report.LogTail) (err error) {
	l := &link{server: server, log: mirroring.Log}
	if l.cluster, err = newIdentity(cluster, manager.GetConfig()); err != nil {
		return err
	}
	mirroring.Intents = new(mirror.Intents)
	if l.reporter, err = report.New(ctx, manager.GetCache(), mirroring.Intents, logTail); err != nil {
		return err
	}
	mirroring.Settled = l.reporter.Mark
	if l.mirror, err = mirror.New(manager, mirroring); err != nil {
		return err
	}
	connected.WithLabelValues().Set(0)
	return manager.Add(l)
}

// Start keeps the link up until ctx ends. The workload goes on without it.
func (l *link) Start(ctx context.Context) error {
	var pause client.Backoff
	var lastFailure string
	for {
		err := l.connect(ctx, func() {
			l.log.Info("connected to the server", "cluster", l.cluster.id)
			pause, lastFailure = client.Backoff{}, ""
		})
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
	stamps, err := l.reporter.Stamps(ctx)
	if err != nil {
		return err
	}
	defer l.mirror.Intents.Clear()
	defer connected.WithLabelValues().Set(0)
	group, ctx := errgroup.WithContext(ctx)
	complete := make(chan struct{})
	markComplete := sync.OnceFunc(func() {
		close(complete)
		connected.WithLabelValues().Set(1)
		synced()
	})
	group.Go(func() error {
		stream, err := l.server.Sync(ctx)
		if err != nil {
			return err
		}
		group.Go(func() error { return l.send(ctx, stream, hello, stamps, complete) })
		return l.receive(ctx, stream, markComplete)
	})
	return group.Wait()
}

func (l *link) receive(ctx context.Context, stream pb.SyncService_SyncClient, markComplete func()) error {
	for {
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		if intent := response.GetIntent(); intent != nil {
			l.mirror.Receive(ctx, intent)
		}
		if response.GetComplete() {
			markComplete()
		}
	}
}

func (l *link) send(ctx context.Context, stream pb.SyncService_SyncClient, hello *pb.Hello, stamps []*pb.Stamp, complete <-chan struct{}) error {
	err := introduce(stream, hello, stamps)
	if err == nil {
		err = l.reporter.Run(ctx, complete, func(report *pb.Report) error {
			return stream.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Report{Report: report}})
		})
	}
	if errors.Is(err, io.EOF) {
		return nil // The stream has ended, and Recv has the reason.
	}
	return err
}

func introduce(stream pb.SyncService_SyncClient, hello *pb.Hello, stamps []*pb.Stamp) error {
	hello.StampCount = int32(len(stamps))
	if err := stream.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Hello{Hello: hello}}); err != nil {
		return err
	}
	for batch := range slices.Chunk(stamps, 1000) {
		if err := stream.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Inventory{Inventory: &pb.Inventory{Stamps: batch}}}); err != nil {
			return err
		}
	}
	return nil
}
