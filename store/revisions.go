package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Reader reads what a decision about an app may rest on. Within a verb it uses
// the write's own connection, since waiting for a second could exhaust the pool.
type Reader struct {
	q       querier
	silence time.Duration
}

// Reader returns a reader for use outside a verb.
func (s *Store) Reader() Reader { return s.readerIn(nil) }

func (s *Store) readerIn(tx querier) Reader { return Reader{s.via(tx), s.config.Silence} }

// App returns an app, even one that is DELETING.
func (r Reader) App(ctx context.Context, name names.App) (*pb.AppService, error) {
	return query(ctx, func(ctx context.Context) (*pb.AppService, error) { return loadApp(ctx, r.q, name) })
}

// Revision returns one of an app's revisions.
func (r Reader) Revision(ctx context.Context, app *pb.AppService, number int32) (*pb.Revision, error) {
	revision, err := r.firstRevision(ctx, app, `generation = $2`, number)
	if errors.Is(err, pgx.ErrNoRows) {
		err = NotFound(names.Revision(app.GetName(), number))
	}
	return revision, err
}

// NextRollout returns the first revision that is kept and changed more than the
// scale of a generation, or nil.
func (r Reader) NextRollout(ctx context.Context, app *pb.AppService, generation int32) (*pb.Revision, error) {
	revision, err := r.firstRevision(ctx, app, `rollout_generation > $2 order by generation`, generation)
	return revision, ignoreNoRows(err)
}

// LastGoodRevision returns the latest revision that was ready with pods and
// whose spec passes a test, or nil.
func (r Reader) LastGoodRevision(ctx context.Context, app *pb.AppService, passes func(*pb.AppServiceSpec) bool) (*pb.Revision, error) {
	for before := app.GetGeneration() + 1; ; {
		revision, err := r.firstRevision(ctx, app, `good and generation < $2 order by generation desc`, before)
		if err != nil || passes(revision.GetSpec()) {
			return revision, ignoreNoRows(err)
		}
		before = revision.GetRevision()
	}
}

func (r Reader) firstRevision(ctx context.Context, app *pb.AppService, condition string, generation int32) (*pb.Revision, error) {
	return query(ctx, func(ctx context.Context) (*pb.Revision, error) {
		return scanRevision(app, r.q.QueryRow(ctx,
			`select `+revisionColumns+` from revisions where uid = $1 and `+condition+` limit 1`, app.GetUid(), generation))
	})
}

// ListRevisions returns an app's revisions, newest first.
func (s *Store) ListRevisions(ctx context.Context, app *pb.AppService, request PageRequest) (Page[*pb.Revision], error) {
	return newestFirst(ctx, s, fmt.Sprintf("revisions %q", app.GetUid()), request, statement{
		`select ` + revisionColumns + ` from revisions where uid = @uid and generation < @before::bigint order by generation desc limit @limit`,
		pgx.NamedArgs{"uid": app.GetUid()},
	}, func(row pgx.Row) (int64, *pb.Revision, error) {
		revision, err := scanRevision(app, row)
		return int64(revision.GetRevision()), revision, err
	})
}

// Encoded messages merge when they are joined.
const revisionColumns = `generation, rollout_generation, spec, author, create_time, good, coalesce(origin, '') || coalesce(ending, '')`

func scanRevision(app *pb.AppService, row pgx.Row) (*pb.Revision, error) {
	var (
		r       pb.Revision
		parts   *pb.Revision
		rollout int32
		created time.Time
	)
	if err := row.Scan(&r.Revision, &rollout, decode(&r.Spec), &r.Author, &created, &r.Good, decode(&parts)); err != nil {
		return nil, err
	}
	r.Name, r.CreateTime, r.Outcome = names.Revision(app.GetName(), r.GetRevision()), timestamppb.New(created), pb.Revision_ROLLING_OUT
	if rollout < app.GetRolloutGeneration() {
		r.Outcome = pb.Revision_SUPERSEDED
	}
	proto.Merge(&r, parts)
	return &r, nil
}

// originOf returns how an app's newest revision came about.
func originOf(app *pb.AppService, message string) *pb.Revision {
	origin := &pb.Revision{Message: message}
	if app.GetGeneration() == app.GetRolloutGeneration() {
		origin.Rollback, origin.Promotion = app.GetRollback(), app.GetPromotion()
	}
	return origin
}

// endRollouts gives revisions the outcomes that the events of a report announce.
// Earlier ones that differ only in scale and had none share it, as in Wait.
func endRollouts(batch *pgx.Batch, row appRow, events []*pb.Event) {
	for _, event := range events {
		ending := &pb.Revision{EndTime: event.GetTime()}
		switch event.GetType() {
		case pb.Event_ROLLOUT_SUCCEEDED:
			ending.Outcome = pb.Revision_READY
		case pb.Event_ROLLOUT_FAILED:
			ending.Outcome, ending.Problems = pb.Revision_FAILED, row.report.GetProblems()
			queueRollback(batch, row, event.GetGeneration())
		default:
			continue
		}
		batch.Queue(`
			update revisions set outcome = $3, ending = $4, good = $3 = 'READY' and generation = $2 and has_pods
			where uid = $1 and generation <= $2
			and generation >= (select rollout_generation from revisions where uid = $1 and generation = $2)
			and (outcome is null or generation = $2 and outcome <> 'READY')`,
			row.app.GetUid(), event.GetGeneration(), ending.GetOutcome().String(), encoded{ending})
	}
}
