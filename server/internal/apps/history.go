package apps

import (
	"context"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

type history struct {
	pb.UnimplementedHistoryServer
	store *store.Store
}

func (s *history) ListRevisions(ctx context.Context, request *pb.ListRevisionsRequest) (*pb.ListRevisionsResponse, error) {
	app, err := s.store.GetApp(ctx, gate.AppName(request))
	if err != nil {
		return nil, err
	}
	page, err := s.store.ListRevisions(ctx, app, rpc.Page(request))
	for i, revision := range page.Items {
		page.Items[i] = showRevision(revision, gate.CallOf(ctx).Role)
	}
	return &pb.ListRevisionsResponse{Revisions: page.Items, NextPageToken: page.NextToken}, err
}

func (s *history) GetRevision(ctx context.Context, request *pb.GetRevisionRequest) (*pb.Revision, error) {
	app, err := s.store.GetApp(ctx, gate.AppName(request))
	if err != nil {
		return nil, err
	}
	revision, err := s.store.Revision(ctx, app, request.GetRevision())
	if err != nil {
		return nil, err
	}
	return showRevision(revision.Revision, gate.CallOf(ctx).Role), nil
}

func showRevision(revision *pb.Revision, to access.Role) *pb.Revision {
	if to < access.Deployer {
		return spec.RedactRevision(revision)
	}
	return revision
}

func (s *history) ListAppServiceEvents(ctx context.Context, request *pb.ListAppServiceEventsRequest) (*pb.ListAppServiceEventsResponse, error) {
	scope := store.EventScope{Environment: request.GetEnvironment(), App: request.GetAppServiceId(), Current: isTenant(ctx)}
	page, err := s.store.ListEvents(ctx, scope, request.GetFilter(), rpc.Page(request))
	if err == nil && len(page.Items) == 0 && request.GetFilter() == "" && request.GetPageToken() == "" {
		_, err = s.store.GetApp(ctx, gate.AppName(request)) // So that a misspelt name is not just empty.
	}
	if err != nil {
		return nil, err
	}
	return &pb.ListAppServiceEventsResponse{Events: page.Items, NextPageToken: page.NextToken}, s.hideCommands(ctx, page.Items)
}

func (s *history) ListEvents(ctx context.Context, request *pb.ListEventsRequest) (*pb.ListEventsResponse, error) {
	scope := store.EventScope{Environment: request.GetEnvironment()}
	if caller := gate.CallOf(ctx).Caller; scope.Environment == names.All {
		scope = store.EventScope{Visible: caller.Visibility(), Administration: caller.AuditsIn(nil), Audited: caller.AuditsIn}
	}
	scope.Current = isTenant(ctx)
	page, err := s.store.ListEvents(ctx, scope, request.GetFilter(), rpc.Page(request))
	if err == nil && len(page.Items) == 0 && request.GetFilter() == "" && request.GetPageToken() == "" && scope.Environment != "" {
		_, err = s.store.GetEnvironment(ctx, scope.Environment)
	}
	if err != nil {
		return nil, err
	}
	return &pb.ListEventsResponse{Events: page.Items, NextPageToken: page.NextToken}, s.hideCommands(ctx, page.Items)
}

// hideCommands keeps commands from those who are only viewers of an event's environment, as in a spec. People put passwords there.
func (s *history) hideCommands(ctx context.Context, events []*pb.Event) error {
	events = slices.DeleteFunc(slices.Clone(events), func(event *pb.Event) bool { return len(event.GetCommand()) == 0 })
	if len(events) == 0 {
		return nil
	}
	var ids []string
	for _, event := range events {
		ids = append(ids, names.EnvironmentOf(event.GetResource()))
	}
	environments, err := s.store.EnvironmentsByID(ctx, ids)
	for i, event := range events {
		if gate.CallOf(ctx).Caller.RoleIn(environments[ids[i]]) < access.Deployer {
			event.Command = nil
		}
	}
	return err
}

// isTenant reports whether the caller's rights may be younger than an environment's id.
func isTenant(ctx context.Context) bool {
	return gate.CallOf(ctx).Caller.RoleEverywhere() == access.None
}
