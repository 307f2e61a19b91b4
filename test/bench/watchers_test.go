package bench

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// audience is many watchers, dealt out evenly to the environments.
type audience struct {
	*service
	conns   []*grpc.ClientConn
	changes atomic.Int64
	failure atomic.Pointer[error]
}

// watch returns once the scale's watchers all follow the head of the feed.
func (s *service) watch(connections int) *audience {
	a := &audience{service: s}
	for range connections {
		a.conns = append(a.conns, s.dial(s.deployer))
	}
	head, err := s.api.ListAppServices(s.ctx, &pb.ListAppServicesRequest{Environment: names.All, PageSize: 1})
	s.check(err)
	s.each(s.watchers, func(_ context.Context, i int) error {
		// An environment's watchers are on different connections, so none can share a frame or a flush.
		conn := a.conns[i*connections/s.watchers]
		request := &pb.WatchAppServicesRequest{Environment: s.environmentOf(i), Cursor: head.GetCursor()}
		stream, err := pb.NewAppServicesClient(conn).WatchAppServices(s.ctx, request)
		if err == nil {
			_, err = untilBookmark(stream)
		}
		if err == nil {
			go a.follow(stream)
		}
		return err
	})
	return a
}

// untilBookmark returns how many apps came before it.
func untilBookmark(stream pb.AppServices_WatchAppServicesClient) (apps int, err error) {
	for ; ; apps++ {
		if event, err := stream.Recv(); err != nil || event.GetType() == pb.WatchAppServicesResponse_BOOKMARK {
			return apps, err
		}
	}
}

func (a *audience) follow(stream grpc.ClientStream) {
	// A bookmark holds only a cursor, and the least of these apps is larger than this.
	const bookmarkBytes = 150
	for event := new(unread); ; {
		if err := stream.RecvMsg(event); err != nil {
			a.failure.CompareAndSwap(nil, &err)
			return
		}
		if len(event.ProtoReflect().GetUnknown()) > bookmarkBytes {
			a.changes.Add(1)
		}
	}
}

// hear waits until the watchers have had so many changes between them.
func (a *audience) hear(changes int) {
	a.await("the watchers to catch up", time.Millisecond, func() bool {
		if err := a.failure.Load(); err != nil {
			a.Fatalf("a watch ended: %v", *err)
		}
		return a.changes.Load() >= int64(changes)
	})
}

func (a *audience) leave() {
	for _, conn := range a.conns {
		_ = conn.Close()
	}
}
