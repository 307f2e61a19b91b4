package reconciler

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"

	"golang.org/x/sync/errgroup"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/reconciler/mirror"
	"berth.dev/berth/reconciler/report"
)

// link holds the stream to the server. Only the leader runs it.
type link struct {
	server   *client.Client
	cluster  identity
	mirror   *mirror.Controller
	reporter *report.Reporter
	log      *slog.Logger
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
	defer l.mirror.Intents.Clear()
	group, ctx := errgroup.WithContext(ctx)
	complete := make(chan struct{})
	markComplete := sync.OnceFunc(func() {
		close(complete)
		synced()
	})
	group.Go(func() error {
		stream, err := l.server.Sync(ctx)
		if err != nil {
			return err
		}
		group.Go(func() error { return l.send(ctx, stream, hello, complete) })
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

func (l *link) send(ctx context.Context, stream pb.SyncService_SyncClient, hello *pb.Hello, complete <-chan struct{}) error {
	err := stream.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Hello{Hello: hello}})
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
