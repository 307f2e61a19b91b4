package releases

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle/release"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

var defaultWait = durationpb.New(time.Minute)

func (s *service) GetRelease(ctx context.Context, request *pb.GetReleaseRequest) (*pb.Release, error) {
	stored, err := s.store.GetRelease(ctx, request.GetReleaseId())
	if err != nil {
		return nil, err
	}
	return s.show(ctx, stored)
}

// show returns a release as the caller sees it. One of which nothing is left does not exist.
func (s *service) show(ctx context.Context, stored *pb.Release) (*pb.Release, error) {
	v, err := newViewer(ctx, s.store.Reader, stored)
	if err != nil {
		return nil, err
	}
	if !v.sees(stored) {
		return nil, store.NotFound(stored.GetName())
	}
	return s.showTo(v, stored), nil
}

func (s *service) showTo(v viewer, stored *pb.Release) *pb.Release {
	shown := release.Show(stored, v.sight(stored))
	if s.consoleURL != "" {
		shown.ConsoleUrl = s.consoleURL + "/" + shown.GetName()
	}
	return shown
}

func (s *service) ListReleases(ctx context.Context, request *pb.ListReleasesRequest) (*pb.ListReleasesResponse, error) {
	scope, err := scopeOf(request)
	if err != nil {
		return nil, err
	}
	scope.Visible = gate.CallOf(ctx).Caller.Visibility()
	page, err := s.store.ListReleases(ctx, scope, rpc.Page(request))
	if err != nil {
		return nil, err
	}
	v, err := newViewer(ctx, s.store.Reader, page.Items...)
	response := &pb.ListReleasesResponse{NextPageToken: page.NextToken}
	for _, stored := range page.Items {
		release.DropBodies(stored.GetChanges())
		for _, c := range stored.GetChanges() {
			c.Diff = nil
		}
		// A match in an environment that the caller cannot read would tell them of it.
		shown := s.showTo(v, stored)
		if slices.ContainsFunc(shown.GetChanges(), func(c *pb.Change) bool {
			return cmp.Or(scope.App, c.GetApp()) == c.GetApp() && cmp.Or(scope.Environment, release.AppOf(c).Environment) == release.AppOf(c).Environment
		}) {
			response.Releases = append(response.Releases, shown)
		}
	}
	return response, err
}

func scopeOf(request *pb.ListReleasesRequest) (store.ReleaseScope, error) {
	scope := store.ReleaseScope{Environment: request.GetEnvironment(), App: request.GetApp(), State: request.GetState()}
	if scope.Environment == names.All {
		scope.Environment = ""
	}
	if _, isName := names.ParseApp(scope.App); scope.App != "" && !isName {
		return scope, spec.Invalid("app", "must be an app's resource name, such as environments/prod/appServices/web")
	}
	if scope.State != "" && pb.Release_State_value[scope.State] == 0 {
		return scope, spec.Invalid("state", "must be AWAITING_APPROVAL, ROLLING_OUT, SUCCEEDED, FAILED, ROLLING_BACK, ROLLED_BACK, REJECTED or CANCELLED")
	}
	return scope, nil
}

func (s *service) WaitRelease(ctx context.Context, request *pb.WaitReleaseRequest) (*pb.Release, error) {
	waiting, cancel := context.WithTimeout(ctx, cmp.Or(request.GetTimeout(), defaultWait).AsDuration())
	defer cancel()
	for {
		// Each look goes by the caller's rights as they are then.
		shown, err := s.GetRelease(ctx, &pb.GetReleaseRequest{ReleaseId: request.GetReleaseId()})
		if err != nil || shown.GetEndTime() != nil || cmp.Or(request.GetKnownEtag(), shown.GetEtag()) != shown.GetEtag() || waiting.Err() != nil {
			return shown, err
		}
		if err := s.store.AwaitRelease(waiting, request.GetReleaseId(), shown.GetEtag()); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
	}
}
