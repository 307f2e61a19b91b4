package apps

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/store"
)

var defaultWait = durationpb.New(time.Minute)

var errWaitOver = errors.New("the wait timed out")

func (s *appServices) WaitAppService(ctx context.Context, request *pb.WaitAppServiceRequest) (*pb.WaitAppServiceResponse, error) {
	app, err := s.store.GetApp(ctx, gate.AppName(request))
	if err != nil && (request.GetUid() == "" || !errors.Is(err, store.ErrNotFound)) {
		return nil, err
	}
	uid, generation := cmp.Or(request.GetUid(), app.GetUid()), cmp.Or(request.GetGeneration(), app.GetGeneration())
	switch {
	case app.GetUid() != uid:
		return &pb.WaitAppServiceResponse{Outcome: pb.WaitAppServiceResponse_DELETED}, nil
	case generation > app.GetGeneration():
		return nil, spec.Invalid("generation", "is ahead of the app, which is at %d", app.GetGeneration())
	}
	outcome, over := lifecycle.WaitOutcome(app, generation)
	if !over {
		if outcome, app, err = s.await(ctx, request, app, generation); err != nil {
			return nil, err
		}
	}
	return s.conclude(ctx, app, generation, outcome)
}

// conclude adds the cause of a failure, also of one that a rollback has since undone.
func (s *appServices) conclude(ctx context.Context, app *pb.AppService, generation int32, outcome pb.WaitAppServiceResponse_Outcome) (*pb.WaitAppServiceResponse, error) {
	response := &pb.WaitAppServiceResponse{Outcome: outcome, AppService: showApp(app, gate.CallOf(ctx).Role)}
	switch outcome {
	case pb.WaitAppServiceResponse_FAILED:
		response.Problems = lifecycle.Causes(response.GetAppService().GetStatus())
	case pb.WaitAppServiceResponse_SUPERSEDED:
		next, err := s.store.NextRollout(ctx, app, generation)
		if err != nil {
			return nil, err
		}
		if lifecycle.UndoesFailure(next, generation) {
			response.Outcome, response.Problems = pb.WaitAppServiceResponse_FAILED, showRevision(next.Revision, gate.CallOf(ctx).Role).GetRollback().GetProblems()
		}
	}
	return response, nil
}

// await follows an app until a generation has an outcome, and returns the last state that it saw.
func (s *appServices) await(ctx context.Context, request *pb.WaitAppServiceRequest, app *pb.AppService, generation int32) (pb.WaitAppServiceResponse_Outcome, *pb.AppService, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(request.GetTimeout(), defaultWait).AsDuration(), errWaitOver)
	defer cancel()
	listed := false
	for event, err := range s.store.Watch(ctx, store.Scope{Environment: request.GetEnvironment(), App: request.GetAppServiceId()}, "", "") {
		switch {
		case err != nil && errors.Is(context.Cause(ctx), errWaitOver):
			return pb.WaitAppServiceResponse_TIMEOUT, app, nil
		case err != nil:
			return 0, nil, err
		case event.Type == pb.WatchAppServicesResponse_BOOKMARK && !listed:
			return pb.WaitAppServiceResponse_DELETED, app, nil
		case event.App.GetUid() != app.GetUid():
			continue
		case event.Type == pb.WatchAppServicesResponse_DELETED:
			return pb.WaitAppServiceResponse_DELETED, event.App, nil
		}
		app, listed = event.App, true
		if outcome, over := lifecycle.WaitOutcome(app, generation); over {
			return outcome, app, nil
		}
	}
	return 0, nil, ctx.Err()
}
