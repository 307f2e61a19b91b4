package apps

import (
	"context"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

func (s *appServices) GetAppService(ctx context.Context, request *pb.GetAppServiceRequest) (*pb.AppService, error) {
	app, err := s.store.GetApp(ctx, gate.AppName(request))
	return showApp(app, gate.CallOf(ctx).Role), err
}

func showApp(app *pb.AppService, to access.Role) *pb.AppService {
	if to < access.Deployer {
		return spec.RedactApp(app)
	}
	return app
}

func (s *appServices) ListAppServices(ctx context.Context, request *pb.ListAppServicesRequest) (*pb.ListAppServicesResponse, error) {
	scope, err := s.scopeOf(ctx, request.GetEnvironment())
	if err != nil {
		return nil, err
	}
	page, err := s.store.ListApps(ctx, scope, request.GetFilter(), rpc.Page(request))
	for i, app := range page.Items {
		page.Items[i] = showApp(app, gate.CallOf(ctx).Caller.RoleIn(page.Environments[i]))
	}
	return &pb.ListAppServicesResponse{AppServices: page.Items, NextPageToken: page.NextToken, Cursor: page.Cursor}, err
}

func (s *appServices) WatchAppServices(request *pb.WatchAppServicesRequest, stream grpc.ServerStreamingServer[pb.WatchAppServicesResponse]) error {
	scope, err := s.scopeOf(stream.Context(), request.GetEnvironment())
	if err != nil {
		return err
	}
	scope.App = request.GetAppService()
	for event, err := range s.store.Watch(stream.Context(), scope, request.GetFilter(), request.GetCursor()) {
		if err != nil {
			return err
		}
		response := &pb.WatchAppServicesResponse{Type: event.Type, Cursor: event.Cursor}
		if event.App != nil {
			field, err := encodeOnce(event, gate.CallOf(stream.Context()).Caller.RoleIn(event.Environment))
			if err != nil {
				return err
			}
			response.ProtoReflect().SetUnknown(field) // These bytes are sent as they are.
		}
		if err := stream.Send(response); err != nil {
			return err
		}
	}
	return nil
}

// encodeOnce returns a response's field app_service in wire form. Redacting and
// encoding are most of what a watcher costs, so all with one role share them.
func encodeOnce(event store.Event, role access.Role) ([]byte, error) {
	shared, ok := event.Memo.Load(role)
	if !ok {
		shared, _ = event.Memo.LoadOrStore(role, sync.OnceValues(func() ([]byte, error) {
			return proto.Marshal(&pb.WatchAppServicesResponse{AppService: showApp(event.App, role)})
		}))
	}
	encode, _ := shared.(func() ([]byte, error))
	return encode()
}

// scopeOf looks the environment up, so that a misspelt one is not just empty.
func (s *appServices) scopeOf(ctx context.Context, environment string) (store.Scope, error) {
	visible := gate.CallOf(ctx).Caller.Visibility()
	if environment == names.All {
		return store.Scope{Visible: visible}, nil
	}
	_, err := s.store.GetEnvironment(ctx, environment)
	return store.Scope{Environment: environment, Visible: visible}, err
}
