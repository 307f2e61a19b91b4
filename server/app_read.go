package server

import (
	"context"

	"google.golang.org/grpc"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store"
)

func (s *appServices) GetAppService(ctx context.Context, request *pb.GetAppServiceRequest) (*pb.AppService, error) {
	return s.store.GetApp(ctx, appName(request))
}

func (s *appServices) ListAppServices(ctx context.Context, request *pb.ListAppServicesRequest) (*pb.ListAppServicesResponse, error) {
	scope, err := s.scopeOf(ctx, request.GetEnvironment())
	if err != nil {
		return nil, err
	}
	page, err := s.store.ListApps(ctx, scope, request.GetFilter(), pageOf(request))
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
		if err := stream.Send(&pb.WatchAppServicesResponse{Type: event.Type, AppService: event.App, Cursor: event.Cursor}); err != nil {
			return err
		}
	}
	return nil
}

// scopeOf looks the environment up, so that a misspelt one is not just empty.
func (s *appServices) scopeOf(ctx context.Context, environment string) (store.Scope, error) {
	if environment == names.All {
		return store.Scope{}, nil
	}
	_, err := s.store.GetEnvironment(ctx, environment)
	return store.Scope{Environment: environment}, err
}

type pageRequest interface {
	GetPageSize() int32
	GetPageToken() string
}

func pageOf(request pageRequest) store.PageRequest {
	return store.PageRequest{Size: request.GetPageSize(), Token: request.GetPageToken()}
}
