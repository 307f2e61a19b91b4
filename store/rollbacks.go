package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/history"
)

// FailedRollout is a generation that failed while rollout.autoRollback was set.
type FailedRollout struct {
	App        names.App
	UID        string
	Generation int32
}

// ErrNotYet is how a verb of [Store.UndoFailures] asks for the same rollout again later.
var ErrNotYet = errors.New("not yet")

// queueRollback notes a failure in the transaction that stores it, so that no
// crash can come between the two.
func queueRollback(batch *pgx.Batch, row appRow, generation int32) {
	if row.app.GetSpec().GetRollout().GetAutoRollback() && generation >= row.app.GetRolloutGeneration() &&
		!history.BlameTheCluster(row.report.GetProblems()) {
		batch.Queue(`
			insert into due_rollbacks (environment, id, uid, generation) values ($1, $2, $3, $4)
			on conflict (environment, id) do update set generation = excluded.generation, next_try_time = now()`,
			row.name.Environment, row.name.ID, row.app.GetUid(), generation)
	}
}

// UndoFailures applies a verb to the app of each failed rollout, until ctx ends.
// A rollout may come up again, here or on another server, so the verb must leave
// alone an app that has moved on. If it fails, the history says why.
func (s *Store) UndoFailures(ctx context.Context, undo func(context.Context, FailedRollout, Basis) (*pb.AppService, error)) {
	s.repeat(ctx, "roll back failed rollouts", s.config.Poll, s.reported, func(ctx context.Context) (more bool, err error) {
		var failed FailedRollout
		var claim time.Time
		if err := s.pool.QueryRow(ctx, `
			update due_rollbacks set next_try_time = now() + $1::interval
			where (environment, id) = (
				select environment, id from due_rollbacks where next_try_time <= now()
				order by next_try_time limit 1 for update skip locked)
			returning environment, id, uid::text, generation, next_try_time`, 3*s.config.Poll,
		).Scan(&failed.App.Environment, &failed.App.ID, &failed.UID, &failed.Generation, &claim); err != nil {
			return false, ignoreNoRows(err)
		}
		var last Basis
		var refusal error
		_, err = s.WriteApp(ctx, Write{Origin: Itself}, failed.App, func(basis Basis) (next *pb.AppService, _ error) {
			last = basis
			next, refusal = undo(ctx, failed, basis)
			return next, refusal
		})
		_, clash := errors.AsType[*RelationError](err)
		switch {
		case errors.Is(err, ErrNotYet):
			return true, nil
		case err != nil && (isOutage(err) || ctx.Err() != nil || refusal == nil && !clash):
			return false, err
		}
		return true, s.closeRollback(ctx, failed, claim, last, err)
	})
}

// closeRollback leaves a row that was queued again since it was claimed.
func (s *Store) closeRollback(ctx context.Context, failed FailedRollout, claim time.Time, basis Basis, refusal error) error {
	return s.transact(ctx, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `delete from due_rollbacks where environment = $1 and id = $2 and next_try_time = $3`,
			failed.App.Environment, failed.App.ID, claim)
		if err != nil || refusal == nil || tag.RowsAffected() == 0 {
			return err
		}
		return record(ctx, tx, Itself.sign(basis.Now,
			history.About(basis.App, pb.Event_ROLLBACK_REFUSED, "Revision %d could not be rolled back: %v.", failed.Generation, refusal)))
	})
}
