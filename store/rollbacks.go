package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/store/internal/history"
	"berth.dev/berth/store/internal/pg"
	"berth.dev/berth/store/internal/queue"
)

// rollbackJobs have an app's name as their key.
const rollbackJobs queue.Kind[lifecycle.Failure] = "rollback"

// UndoVerb is the verb of an automatic rollback. A failure may come up again,
// here or on another server, so it must leave alone an app that has moved on.
type UndoVerb func(context.Context, lifecycle.Failure, Basis) (*pb.AppService, error)

// UndoFailures applies a verb to the app of each failed rollout, until ctx ends.
// If the verb refuses, the history says why.
func (s *Store) UndoFailures(ctx context.Context, undo UndoVerb) {
	queue.Worker[lifecycle.Failure]{
		Kind: rollbackJobs, Concurrency: 1, Lease: 3 * s.config.Poll, Poll: s.config.Poll, Wake: s.reported,
		Handle: func(ctx context.Context, job *queue.Job[lifecycle.Failure]) error {
			return s.undoFailure(ctx, job, undo)
		},
	}.Run(ctx, s.db)
}

func (s *Store) undoFailure(ctx context.Context, job *queue.Job[lifecycle.Failure], undo UndoVerb) error {
	name, _ := names.ParseApp(job.Key)
	var last Basis
	var refusal error
	_, err := s.WriteApp(ctx, Write{Origin: Itself, AllowMissing: true}, name, func(basis Basis) (next *pb.AppService, _ error) {
		last = basis
		next, refusal = undo(ctx, job.Args, basis)
		return next, refusal
	})
	_, clash := errors.AsType[*RelationError](err)
	switch {
	case errors.Is(err, lifecycle.ErrPaused):
		return queue.ErrNotYet
	case err == nil || pg.IsOutage(err) || ctx.Err() != nil || refusal == nil && !clash && !errors.Is(err, spec.ErrPolicy):
		return err
	}
	event := history.About(last.App, pb.Event_ROLLBACK_REFUSED, "Revision %d could not be rolled back: %v.", job.Args.Generation, err)
	return s.db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		if finished, err := job.Finish(ctx, tx); !finished {
			return err
		}
		return record(ctx, tx, Itself.sign(last.Now, event))
	})
}
