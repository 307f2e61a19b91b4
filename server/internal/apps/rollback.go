package apps

import (
	"context"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/store"
)

func (s *appServices) RollbackAppService(ctx context.Context, request *pb.RollbackAppServiceRequest) (*pb.AppService, error) {
	return s.revise(ctx, request, request.GetEtag(), func(basis store.Basis) (*pb.AppService, error) {
		target, err := rollbackTarget(ctx, basis, request.GetRevision())
		if err != nil {
			return nil, err
		}
		next, err := lifecycle.RollBack(basis.App, target, basis.Environment.GetPolicy())
		if err != nil || next == basis.App {
			return next, err
		}
		return next, lifecycle.NoteMigrations(next, basis.Read.History(ctx, basis.App))
	})
}

func rollbackTarget(ctx context.Context, basis store.Basis, number int32) (*lifecycle.Revision, error) {
	if number != 0 {
		return basis.Read.Revision(ctx, basis.App, number)
	}
	return lifecycle.RollbackTarget(basis.App, basis.Read.History(ctx, basis.App))
}

// UndoFailure is rollout.autoRollback's verb.
func UndoFailure(ctx context.Context, failure lifecycle.Failure, basis store.Basis) (*pb.AppService, error) {
	next, err := lifecycle.AutoRollBack(basis.App, failure, basis.Read.History(ctx, basis.App))
	if err != nil || next == basis.App {
		return next, err
	}
	return next, admit(ctx, basis, next)
}
