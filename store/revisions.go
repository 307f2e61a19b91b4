package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/store/internal/history"
	"berth.dev/berth/store/internal/pg"
	"berth.dev/berth/store/internal/queue"
)

// Revision returns one of an app's revisions.
func (r Reader) Revision(ctx context.Context, app *pb.AppService, number int32) (*lifecycle.Revision, error) {
	revision, err := r.firstRevision(ctx, app, `generation = $2`, number)
	if err == nil && revision == nil {
		err = NotFound(names.Revision(app.GetName(), number))
	}
	return revision, err
}

// NextRollout returns the first kept revision of a later rollout than a generation's, or nil.
func (r Reader) NextRollout(ctx context.Context, app *pb.AppService, generation int32) (*lifecycle.Revision, error) {
	return r.firstRevision(ctx, app, `rollout_generation > $2 order by generation`, generation)
}

// History returns an app's revisions. They are read one by one, as each can be large.
func (r Reader) History(ctx context.Context, app *pb.AppService) lifecycle.History {
	return func(n int32) (*lifecycle.Revision, error) {
		return r.firstRevision(ctx, app, `generation <= $2 order by generation desc`, n)
	}
}

func (r Reader) firstRevision(ctx context.Context, app *pb.AppService, condition string, generation int32) (*lifecycle.Revision, error) {
	revision, err := pg.Get(ctx, func(ctx context.Context) (*lifecycle.Revision, error) {
		return scanRevision(app, r.q.QueryRow(ctx,
			`select `+revisionColumns+` from revisions where uid = $1 and `+condition+` limit 1`, app.GetUid(), generation))
	})
	if err != nil {
		return nil, pg.IgnoreNoRows(err)
	}
	return revision, r.dropUnusable(ctx, app, revision)
}

// ListRevisions returns an app's revisions, newest first.
func (s *Store) ListRevisions(ctx context.Context, app *pb.AppService, request PageRequest) (Page[*pb.Revision], error) {
	return readPage(ctx, s, fmt.Sprintf("revisions %q", app.GetUid()), request,
		`select `+revisionColumns+` from revisions where uid = @uid and `+newestFirst("generation"), pgx.NamedArgs{"uid": app.GetUid()},
		func(row pgx.Row) (*pb.Revision, string, error) {
			revision, err := scanRevision(app, row)
			if err != nil {
				return nil, "", err
			}
			return revision.Revision, fmt.Sprint(revision.GetRevision()), nil
		})
}

// The origin and the ending are parts of one message, and merge when they are joined.
const revisionColumns = `generation, rollout_generation, has_pods, same_pods, failed_probation, good, author, create_time,
	spec, snapshot, coalesce(origin, '') || coalesce(ending, '')`

func scanRevision(app *pb.AppService, row pgx.Row) (*lifecycle.Revision, error) {
	r := lifecycle.Revision{Revision: new(pb.Revision)}
	var parts *pb.Revision
	var created time.Time
	if err := row.Scan(&r.Revision.Revision, &r.Rollout, &r.HasPods, &r.SamePods, &r.FailedProbation, &r.Good, &r.Author, &created,
		pg.Decode(&r.Spec), pg.Decode(&r.Snapshot), pg.Decode(&parts)); err != nil {
		return nil, err
	}
	r.Name, r.CreateTime, r.Outcome = names.Revision(app.GetName(), r.GetRevision()), timestamppb.New(created), lifecycle.OpenOutcome(app, r.Rollout)
	r.Annotations = r.Snapshot.GetAnnotations()
	proto.Merge(r.Revision, parts)
	return &r, nil
}

// recordProgress stores what a report means for an app's revisions. A rollback is
// queued in the transaction of its failure, so that no crash can come between the two.
func recordProgress(reads, writes *pgx.Batch, change appChange, now time.Time) {
	app, report := change.to.app, change.to.Report
	progress := lifecycle.Compare(change.from.Report, report)
	if !progress.ConcernsRevisions() {
		return
	}
	if progress.Failed && lifecycle.WantsAutoRollback(app, report) {
		rollbackJobs.Add(writes, app.GetName(), lifecycle.Failure{UID: app.GetUid(), Generation: report.GetObservedGeneration()})
	}
	// It reads back to the first revision that had the same pods, and leaves out the large columns.
	reads.Queue(`
		select generation, rollout_generation, has_pods, same_pods, failed_probation, good, author, create_time, null::bytea, null::bytea, ending
		from revisions where uid = $1 and generation >= coalesce((
			select max(generation) from revisions where uid = $1 and generation <= $2 and generation = rollout_generation and not same_pods), 0)
		order by generation`, app.GetUid(), cmp.Or(progress.Ready, report.GetObservedGeneration()),
	).Query(func(rows pgx.Rows) error {
		revisions, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*lifecycle.Revision, error) { return scanRevision(app, row) })
		for _, r := range lifecycle.Record(revisions, progress, report, now) {
			ending := &pb.Revision{ImageDigest: r.GetImageDigest()}
			if r.GetEndTime() != nil {
				ending.Outcome, ending.EndTime, ending.Problems = r.GetOutcome(), r.GetEndTime(), r.GetProblems()
			}
			writes.Queue(`update revisions set good = $3, failed_probation = $4, ending = $5 where uid = $1 and generation = $2`,
				app.GetUid(), r.GetRevision(), r.GetGood(), r.FailedProbation, pg.Encode(ending))
		}
		return err
	})
}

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

const undeleteMethod = "UndeleteAppService"

// undeleteRetention is how long a deleted app can be brought back.
const undeleteRetention = 30 * 24 * time.Hour

// pruneRemovedAppsSQL takes a batch's size and an age.
const pruneRemovedAppsSQL = `
	with pruned as (
		delete from removed_apps where uid = any (array(
			select uid from removed_apps where remove_time < now() - $2::interval limit $1 for update skip locked))
		returning uid),
	forgotten as (delete from revisions where uid = any (array(select uid from pruned)))
	select from pruned`

// UndeleteVerb returns the app that takes the place of a deleted one.
type UndeleteVerb func(basis Basis, deleted *pb.AppService) (*pb.AppService, error)

// UndeleteApp creates an app from the last one that had its name, and gives it that one's revisions.
// It has a new uid, since watchers and clusters have been told that the old one is gone for good.
func (s *Store) UndeleteApp(ctx context.Context, w Write, name names.App, verb UndeleteVerb) (Result[*pb.AppService], error) {
	return write(ctx, s, w, false, func(ctx context.Context, tx pg.Querier) (*pb.AppService, error) {
		var deleted *pb.AppService
		apps, err := s.writeApps(ctx, tx, w, AppWrite{Name: name, IfMatch: w.IfMatch, Verb: func(basis Basis) (_ *pb.AppService, err error) {
			if deleted, err = pg.Message[*pb.AppService](tx.QueryRow(ctx, `
				delete from removed_apps where uid = (
					select uid from removed_apps where environment = $1 and id = $2 and remove_time > now() - $3::interval
					order by remove_time desc limit 1 for update)
				returning resource`, name.Environment, name.ID, undeleteRetention)); pg.IgnoreNoRows(err) != nil {
				return nil, err
			}
			if deleted == nil && basis.App == nil {
				return nil, NotFound(fmt.Sprintf("an app %s that was deleted in the last 30 days", name))
			}
			return verb(basis, deleted)
		}})
		if err != nil {
			return nil, err
		}
		_, err = tx.Exec(ctx, `update revisions set uid = $2 where uid = $1`, deleted.GetUid(), apps[0].GetUid())
		return apps[0], err
	})
}
