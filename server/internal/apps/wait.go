package apps

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/store"
)

const defaultWait = 60 * time.Second

var errWaitOver = errors.New("the wait timed out")

func (s *appServices) WaitAppService(ctx context.Context, request *pb.WaitAppServiceRequest) (*pb.WaitAppServiceResponse, error) {
	app, err := s.store.GetApp(ctx, gate.AppName(request))
	if err != nil && (request.GetUid() == "" || !errors.Is(err, store.ErrNotFound)) {
		return nil, err
	}
	awaited := rollout{uid: cmp.Or(request.GetUid(), app.GetUid()), generation: cmp.Or(request.GetGeneration(), app.GetGeneration())}
	switch {
	case app.GetUid() != awaited.uid:
		return &pb.WaitAppServiceResponse{Outcome: pb.WaitAppServiceResponse_DELETED}, nil
	case awaited.generation > app.GetGeneration():
		return nil, spec.Invalid("generation", "is ahead of the app, which is at %d", app.GetGeneration())
	}
	outcome, over := awaited.outcome(app)
	if !over {
		if outcome, app, err = s.awaitWithin(ctx, request, awaited, app); err != nil {
			return nil, err
		}
	}
	return s.conclude(ctx, awaited, outcome, app)
}

// conclude adds the cause of a failure, also of one that a rollback has since undone.
func (s *appServices) conclude(ctx context.Context, awaited rollout, outcome pb.WaitAppServiceResponse_Outcome, app *pb.AppService) (*pb.WaitAppServiceResponse, error) {
	response := &pb.WaitAppServiceResponse{Outcome: outcome, AppService: showApp(app, gate.CallOf(ctx).Role)}
	switch outcome {
	case pb.WaitAppServiceResponse_FAILED:
		response.Problems = response.GetAppService().GetStatus().GetProblems()
	case pb.WaitAppServiceResponse_SUPERSEDED:
		next, err := s.store.Reader().NextRollout(ctx, app, awaited.generation)
		if err != nil {
			return nil, err
		}
		// If revisions are missing in between, next undid some later rollout.
		if rollback := next.GetRollback(); len(rollback.GetProblems()) > 0 && rollback.GetUndoneGeneration() <= awaited.generation {
			response.Outcome, response.Problems = pb.WaitAppServiceResponse_FAILED, showRevision(next, gate.CallOf(ctx).Role).GetRollback().GetProblems()
		}
	}
	return response, nil
}

func (s *appServices) awaitWithin(ctx context.Context, request *pb.WaitAppServiceRequest, awaited rollout, app *pb.AppService) (pb.WaitAppServiceResponse_Outcome, *pb.AppService, error) {
	timeout := defaultWait
	if request.Timeout != nil {
		timeout = request.GetTimeout().AsDuration()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errWaitOver)
	defer cancel()
	outcome, app, err := s.await(ctx, gate.AppName(request), awaited, app)
	if err != nil && errors.Is(context.Cause(ctx), errWaitOver) {
		return pb.WaitAppServiceResponse_TIMEOUT, app, nil
	}
	return outcome, app, err
}

// await follows an app until the rollout has an outcome. It returns the last
// state that it saw, even with an error.
func (s *appServices) await(ctx context.Context, name names.App, awaited rollout, app *pb.AppService) (pb.WaitAppServiceResponse_Outcome, *pb.AppService, error) {
	listed := false
	for event, err := range s.store.Watch(ctx, store.Scope{Environment: name.Environment, App: name.ID}, "", "") {
		switch {
		case err != nil:
			return 0, app, err
		case event.Type == pb.WatchAppServicesResponse_BOOKMARK && !listed:
			return pb.WaitAppServiceResponse_DELETED, app, nil
		case event.App.GetUid() != awaited.uid:
			continue
		case event.Type == pb.WatchAppServicesResponse_DELETED:
			return pb.WaitAppServiceResponse_DELETED, event.App, nil
		}
		app, listed = event.App, true
		if outcome, over := awaited.outcome(app); over {
			return outcome, app, nil
		}
	}
	return 0, app, ctx.Err()
}

// rollout is one generation of one app.
type rollout struct {
	uid        string
	generation int32
}

// outcome judges the rollout by the app's present state. That state always
// describes the present generation, so an older one's readiness cannot count.
func (r rollout) outcome(app *pb.AppService) (outcome pb.WaitAppServiceResponse_Outcome, over bool) {
	switch state := app.GetStatus().GetState(); {
	case state == pb.AppServiceStatus_DELETING:
		return 0, false
	case r.generation < app.GetRolloutGeneration():
		return pb.WaitAppServiceResponse_SUPERSEDED, true
	case state == pb.AppServiceStatus_READY:
		return pb.WaitAppServiceResponse_READY, true
	case state == pb.AppServiceStatus_FAILED:
		return pb.WaitAppServiceResponse_FAILED, true
	case app.GetPaused() || slices.ContainsFunc(app.GetStatus().GetProblems(), isHandsOff):
		return pb.WaitAppServiceResponse_PAUSED, true
	default:
		return 0, false
	}
}

func isHandsOff(problem *pb.Problem) bool { return problem.GetReason() == "HANDS_OFF" }
