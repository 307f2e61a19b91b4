// Package instances serves the calls that look into an app's pods. Each is a request to the app's cluster.
package instances

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/budget"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/tunnel"
	"berth.dev/berth/store"
)

const (
	maxPageSize = 1000
	// These count log streams, commands and forwarded connections on one server.
	maxSessions, maxSessionsOfCaller = 1000, 100
)

var errFull = apierror.Define(pb.Failure_RATE_LIMITED,
	fmt.Sprintf("a caller may have %d log streams, commands and forwarded connections open on a server, and all callers %d; close some", maxSessionsOfCaller, maxSessions))

// Register adds the service to a server. recheck is the time between looks at whether an open session may go on.
func Register(server grpc.ServiceRegistrar, db *store.Store, tunnels *tunnel.Hub, recheck time.Duration) {
	pb.RegisterInstancesServer(server, &service{store: db, tunnels: tunnels, recheck: recheck, sessions: budget.New(maxSessions, maxSessionsOfCaller)})
}

type service struct {
	pb.UnimplementedInstancesServer
	store    *store.Store
	tunnels  *tunnel.Hub
	recheck  time.Duration
	sessions *budget.Budget
}

// target is the app that a call is about.
type target struct {
	app         *pb.AppService
	environment *pb.Environment
}

func (t target) cluster() string             { return t.environment.GetCluster() }
func (t target) reference() *pb.AppReference { return tunnel.App(t.environment, t.app) }

func (s *service) locate(ctx context.Context, request gate.AppRequest) (t target, err error) {
	t.app, t.environment, err = s.store.GetAppAndEnvironment(ctx, gate.AppName(request))
	return t, err
}

func (s *service) ListInstances(ctx context.Context, request *pb.ListInstancesRequest) (*pb.ListInstancesResponse, error) {
	t, err := s.locate(ctx, request)
	if err != nil {
		return nil, err
	}
	list := "instances " + t.app.GetUid()
	after, ok, err := s.store.Unseal(list, request.GetPageToken())
	if !ok {
		return nil, cmp.Or(err, store.ErrBadPageToken)
	}
	query := &pb.InstancesQuery{App: t.reference(), After: after, Limit: min(cmp.Or(request.GetPageSize(), maxPageSize), maxPageSize)}
	page := new(pb.ListInstancesResponse)
	if err := s.tunnels.Call(ctx, t.cluster(), query, page); err != nil {
		return nil, err
	}
	if last := page.GetNextPageToken(); last != "" {
		page.NextPageToken = s.store.Seal(list, last)
	}
	return page, nil
}

// session runs a call that stays open. Its context ends when the app is gone, or allowed no longer holds.
func (s *service) session(ctx context.Context, request gate.AppRequest, allowed func(target) error, run func(context.Context, target) error) error {
	t, err := s.locate(ctx, request)
	if err == nil {
		err = allowed(t)
	}
	if err != nil {
		return err
	}
	release, ok := s.sessions.Take(gate.CallOf(ctx).Caller.ID, 1)
	if !ok {
		return errFull
	}
	defer release()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() { end(s.supervise(ctx, request, t.app, allowed)) }()
	return run(ctx, t)
}

// supervise returns once a session should end, with the reason. The gate does the same for the caller's rights.
func (s *service) supervise(ctx context.Context, request gate.AppRequest, app *pb.AppService, allowed func(target) error) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(s.recheck):
		}
		switch now, err := s.locate(ctx, request); {
		case errors.Is(err, store.ErrNotFound), err == nil && now.app.GetUid() != app.GetUid():
			return store.NotFound(app.GetName())
		case err != nil: // A database that is away ends no session.
		case allowed(now) != nil:
			return allowed(now)
		}
	}
}
