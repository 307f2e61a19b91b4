package apps

import (
	"context"
	"errors"
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/store"
)

var errNoGoodRevision = apierror.Define(pb.Failure_NO_GOOD_REVISION, "no other revision that was ready with pods is kept")

func (s *appServices) RollbackAppService(ctx context.Context, request *pb.RollbackAppServiceRequest) (*pb.AppService, error) {
	return s.revise(ctx, request, request.GetEtag(), func(basis store.Basis) (*pb.AppService, error) {
		target, err := rollbackTarget(ctx, basis, request.GetRevision())
		if err != nil {
			return nil, err
		}
		if basis.Environment.GetPolicy().GetFrozen() && !target.GetGood() {
			return nil, fmt.Errorf("%w: %w", spec.ErrPolicy,
				spec.Invalid("revision", "was never ready with pods, and while policy.frozen is set only one that was can come back"))
		}
		var cause []*pb.Problem
		if status := basis.App.GetStatus(); status.GetState() == pb.AppServiceStatus_FAILED && status.GetReadyGeneration() < basis.App.GetRolloutGeneration() {
			cause = status.GetProblems()
		}
		return spec.RollBack(basis.App, target, cause), nil
	})
}

func rollbackTarget(ctx context.Context, basis store.Basis, number int32) (*pb.Revision, error) {
	if number != 0 {
		return basis.Read.Revision(ctx, basis.App, number)
	}
	target, err := basis.Read.LastGoodRevision(ctx, basis.App, func(earlier *pb.AppServiceSpec) bool {
		return spec.WouldRollBack(basis.App.GetSpec(), earlier)
	})
	if err == nil && target == nil {
		err = fmt.Errorf("%w; name a revision, or deploy a fix", errNoGoodRevision)
	}
	return target, err
}

// UndoFailure is rollout.autoRollback's verb. It decides on the app as it is
// now, so it does nothing the second time, or after a newer deploy.
func UndoFailure(ctx context.Context, failed store.FailedRollout, basis store.Basis) (*pb.AppService, error) {
	app := basis.App
	recovering := app.GetGeneration() == failed.Generation && app.GetStatus().GetState() == pb.AppServiceStatus_PROGRESSING
	switch {
	case app.GetUid() != failed.UID, app.GetDeleteTime() != nil, app.GetLostWrite() != nil, app.GetRolloutGeneration() > failed.Generation:
		return app, nil
	case app.GetRollback() != nil: // Undoing it would bring back what someone has fled from.
		return app, nil
	case app.GetPaused():
		return nil, store.ErrNotYet
	case recovering:
		return app, nil
	}
	if restarted, err := restartsAGoodSpec(ctx, basis); restarted || err != nil {
		return app, err
	}
	revision, err := basis.Read.Revision(ctx, app, failed.Generation)
	if err != nil {
		return nil, err
	}
	target, err := basis.Read.LastGoodRevision(ctx, app, func(*pb.AppServiceSpec) bool { return true })
	switch {
	case err != nil:
		return nil, err
	case target == nil:
		return nil, errNoGoodRevision
	case !spec.WouldRollBack(app.GetSpec(), target.GetSpec()):
		return app, nil // This spec has been ready. What failed is a scale, or a return to it.
	}
	next := spec.RollBack(app, target, revision.GetProblems())
	next.Rollback.Automatic = true
	return next, admit(ctx, basis, next)
}

// restartsAGoodSpec recognises a restart of what has been ready. The last good
// revision need not be that: after a rollback, it can be what someone has fled from.
func restartsAGoodSpec(ctx context.Context, basis store.Basis) (bool, error) {
	isPresent := func(earlier *pb.AppServiceSpec) bool { return !spec.WouldRollBack(basis.App.GetSpec(), earlier) }
	before, err := basis.Read.Revision(ctx, basis.App, basis.App.GetRolloutGeneration()-1)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return false, nil
	case err != nil || !isPresent(before.GetSpec()):
		return false, err
	}
	good, err := basis.Read.LastGoodRevision(ctx, basis.App, isPresent)
	return good != nil, err
}
