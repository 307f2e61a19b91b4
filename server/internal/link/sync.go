// Package link serves the stream that each cluster's reconciler dials.
package link

import (
	"context"
	"log/slog"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/store"
)

// Register adds the service to a server.
func Register(server grpc.ServiceRegistrar, db *store.Store, log *slog.Logger) {
	pb.RegisterSyncServiceServer(server, &syncService{store: db, log: log})
}

type syncService struct {
	pb.UnimplementedSyncServiceServer
	store *store.Store
	log   *slog.Logger
}

func (s *syncService) Sync(stream pb.SyncService_SyncServer) error {
	first, err := stream.Recv()
	if err != nil {
		return gate.IgnoreEOF(err)
	}
	hello := first.GetHello()
	if hello == nil {
		return spec.Invalid("hello", "must be the first message")
	}
	hello.ProtoReflect().SetUnknown(nil)
	if err := spec.Validate(hello); err != nil {
		return err
	}
	connection, err := s.store.Connect(stream.Context(), hello)
	if err != nil {
		return err
	}
	s.log.Info("cluster connected", "cluster", hello.GetCluster(), "version", hello.GetReconcilerVersion())

	// Nothing interrupts Recv but this handler's return, so it is not waited for.
	ctx, fail := context.WithCancelCause(stream.Context())
	inventoried := make(chan struct{})
	go func() {
		if err := receiveInventory(ctx, stream, connection, int(hello.GetStampCount())); err != nil {
			fail(err)
			return
		}
		close(inventoried)
		fail(receiveReports(ctx, stream, connection))
	}()
	select {
	case <-inventoried:
		fail(s.sendIntents(ctx, stream, connection, hello.GetCluster()))
	case <-ctx.Done():
	}
	s.log.Info("cluster disconnected", "cluster", hello.GetCluster(), "cause", context.Cause(ctx))
	return gate.IgnoreEOF(context.Cause(ctx))
}

func receiveInventory(ctx context.Context, stream pb.SyncService_SyncServer, connection *store.Connection, due int) error {
	var stamps []*pb.Stamp
	for len(stamps) < due {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		if len(request.GetInventory().GetStamps()) == 0 {
			return spec.Invalid("inventory", "must follow the hello, with as many stamps as that announced")
		}
		stamps = append(stamps, request.GetInventory().GetStamps()...)
	}
	return connection.TakeInventory(ctx, stamps)
}

func receiveReports(ctx context.Context, stream pb.SyncService_SyncServer, connection *store.Connection) error {
	for {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		if err := connection.Report(ctx, request.GetReport()); err != nil {
			return err
		}
	}
}

func (s *syncService) sendIntents(ctx context.Context, stream pb.SyncService_SyncServer, connection *store.Connection, cluster string) error {
	// Most events are the echo of the cluster's own reports, and need not go back.
	sent := map[string]intentVersion{}
	for event, err := range s.store.Watch(ctx, store.Scope{Cluster: cluster}, "", "") {
		if err != nil {
			return err
		}
		response := new(pb.SyncResponse)
		switch uid := event.App.GetUid(); {
		case event.Type == pb.WatchAppServicesResponse_BOOKMARK:
			if err := connection.Check(ctx); err != nil {
				return err
			}
			response.Complete = true
		case event.Type == pb.WatchAppServicesResponse_DELETED:
			delete(sent, uid)
			continue
		case sent[uid].covers(event):
			continue
		default:
			sent[uid], response.Intent = intentVersion{event.App.GetEtag(), routingOf(event)}, intentOf(event)
		}
		if err := stream.Send(response); err != nil {
			return err
		}
	}
	return nil
}

func intentOf(event store.Event) *pb.Intent {
	app := proto.CloneOf(event.App)
	app.Status = nil
	return &pb.Intent{AppService: app, Namespace: event.Environment.GetNamespace(), Routing: routingOf(event)}
}

// routingOf leaves out what an app has no use for, so that a change of it
// touches only the apps with routes.
func routingOf(event store.Event) *pb.Routing {
	if len(event.App.GetSpec().GetRoutes()) == 0 {
		return nil
	}
	return event.Environment.GetRouting()
}

// intentVersion tells one intent of an app from the next.
type intentVersion struct {
	etag    string
	routing *pb.Routing
}

func (v intentVersion) covers(event store.Event) bool {
	return v.etag == event.App.GetEtag() && proto.Equal(v.routing, routingOf(event))
}
