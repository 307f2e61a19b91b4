package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle/release"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/pg"
	"berth.dev/berth/store/internal/queue"
)

// releaseJobs have a release's id as their key. Each release that is under way has one.
const releaseJobs queue.Kind[struct{}] = "release"

// ReleaseVerb changes tx.Record, which is nil if there is no such release. It may be called more than once.
type ReleaseVerb func(ctx context.Context, tx *ReleaseTx) error

// WriteRelease applies a verb to a release. Whatever the verb writes to apps is stored
// in one transaction with the release's record, so no step can be done twice or by half.
func (s *Store) WriteRelease(ctx context.Context, w Write, id string, verb ReleaseVerb) (Result[*pb.Release], error) {
	return write(ctx, s, w, false, func(ctx context.Context, q pg.Querier) (*pb.Release, error) {
		tx := &ReleaseTx{store: s, q: q}
		stored, err := tx.load(ctx, id)
		if err != nil {
			return nil, err
		}
		next, changed, err := decide(w, names.Release(id), stored, tx.Now, func(*pb.Release) (*pb.Release, error) {
			if err := verb(ctx, tx); err != nil {
				return nil, err
			}
			return tx.Record.Release, nil
		})
		if err == nil {
			err = s.keepReply(ctx, q, w, next)
		}
		if err != nil || !changed {
			return next, err
		}
		return next, tx.save(ctx, w, stored == nil)
	})
}

// load locks a release and reads it into tx. It returns a copy that the verb cannot change.
func (tx *ReleaseTx) load(ctx context.Context, id string) (*pb.Release, error) {
	var batch pgx.Batch
	var found release.Record
	batch.Queue(`select resource, notes from releases where id = $1 for no key update`, id).QueryRow(func(row pgx.Row) error {
		return pg.IgnoreNoRows(row.Scan(pg.Decode(&found.Release), &found.Notes))
	})
	batch.Queue(`select clock_timestamp()`).QueryRow(func(row pgx.Row) error { return row.Scan(&tx.Now) })
	if err := tx.q.SendBatch(ctx, &batch).Close(); err != nil || found.Release == nil {
		return nil, err
	}
	tx.Record = &found
	return proto.CloneOf(found.Release), nil
}

func (tx *ReleaseTx) save(ctx context.Context, w Write, isNew bool) error {
	r := tx.Record
	id := names.ID(r.GetName())
	args := pgx.NamedArgs{
		"id": id, "etag": r.GetEtag(), "resource": pg.Encode(r.Release), "notes": r.Notes, "state": r.GetState().String(),
		"environments": release.Environments(r.Release), "apps": pg.Column(r.GetChanges(), (*pb.Change).GetApp), "holds": r.Holds(),
		"start": optionalTime(r.GetStartTime()), "end": optionalTime(r.GetEndTime()),
	}
	sql := `update releases set (etag, resource, notes, state, holds, start_time, end_time) = (@etag, @resource, @notes, @state, @holds, @start, @end) where id = @id`
	if isNew {
		sql = `
			insert into releases (id, etag, resource, notes, state, environments, apps, holds, start_time, end_time)
			values (@id, @etag, @resource, @notes, @state, @environments, @apps, @holds, @start, @end) on conflict do nothing`
	}
	if err := pg.MustAffect(ctx, tx.q, pg.ErrConflict, sql, args); err != nil {
		return err
	}
	var batch pgx.Batch
	if len(r.News) > 0 {
		batch.Queue(insertEventsSQL, eventArgs(w.sign(tx.Now, r.News...)))
	}
	if r.IsActive() && w.Origin != Itself {
		releaseJobs.Add(&batch, id, struct{}{})
	}
	if batch.Len() == 0 {
		return nil
	}
	return tx.q.SendBatch(ctx, &batch).Close()
}

func optionalTime(moment *timestamppb.Timestamp) *time.Time {
	if moment == nil {
		return nil
	}
	return new(moment.AsTime())
}

// GetRelease returns a release, as no caller in particular sees it.
func (s *Store) GetRelease(ctx context.Context, id string) (*pb.Release, error) {
	found, err := pg.Get(ctx, func(ctx context.Context) (*pb.Release, error) {
		return pg.Message[*pb.Release](s.db.QueryRow(ctx, `select resource from releases where id = $1`, id))
	})
	if errors.Is(err, pgx.ErrNoRows) {
		err = NotFound(names.Release(id))
	}
	return found, err
}

// AwaitRelease returns once a release no longer has an etag, or ctx has ended.
func (s *Store) AwaitRelease(ctx context.Context, id, etag string) error {
	ticker := time.NewTicker(s.config.Poll / 10)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		same, err := pg.Get(ctx, func(ctx context.Context) (same bool, err error) {
			err = s.db.QueryRow(ctx, `select exists (select from releases where id = $1 and etag = $2)`, id, etag).Scan(&same)
			return same, err
		})
		if err != nil || !same {
			return err
		}
	}
}

// ReleaseScope narrows a list of releases. An empty field matches everything.
type ReleaseScope struct {
	Environment, App, State string
	Visible                 Visibility
}

// ListReleases returns the releases in scope, newest first.
func (s *Store) ListReleases(ctx context.Context, scope ReleaseScope, request PageRequest) (Page[*pb.Release], error) {
	visible, err := s.visibleEnvironments(ctx, scope.Visible)
	if err != nil {
		return Page[*pb.Release]{}, err
	}
	return readPage(ctx, s, fmt.Sprintf("releases %q %q %q", scope.Environment, scope.App, scope.State), request, `
		select resource, position::text from releases
		where (@visible::text[] is null or environments && @visible) and (@environment = '' or environments @> array[@environment])
		and (@app = '' or apps @> array[@app]) and (@state = '' or state = @state) and `+newestFirst("releases.position"),
		pgx.NamedArgs{"visible": visible, "environment": scope.Environment, "app": scope.App, "state": scope.State},
		func(row pgx.Row) (found *pb.Release, place string, err error) {
			err = row.Scan(pg.Decode(&found), &place)
			return found, place, err
		})
}

// EnvironmentsByID returns those of some environments that exist.
func (r Reader) EnvironmentsByID(ctx context.Context, ids []string) (map[string]*pb.Environment, error) {
	return pg.Get(ctx, func(ctx context.Context) (map[string]*pb.Environment, error) {
		found := map[string]*pb.Environment{}
		var environment *pb.Environment
		rows, _ := r.q.Query(ctx, `select resource from environments where id = any ($1)`, ids)
		_, err := pgx.ForEachRow(rows, []any{pg.Decode(&environment)}, func() error {
			found[names.ID(environment.GetName())] = environment
			return nil
		})
		return found, err
	})
}

// AdvanceReleases applies a verb to each release that is under way, again and again until ctx ends.
func (s *Store) AdvanceReleases(ctx context.Context, advance ReleaseVerb) {
	queue.Worker[struct{}]{
		Kind: releaseJobs, Concurrency: 4, Lease: 3 * s.config.Poll, Poll: s.config.Poll, Wake: s.releasesDue,
		Handle: func(ctx context.Context, job *queue.Job[struct{}]) error {
			result, err := s.WriteRelease(ctx, Write{Origin: Itself}, job.Key, advance)
			switch {
			case errors.Is(err, ErrNotFound), err == nil && result.Resource.GetEndTime() != nil:
				return nil
			case err != nil:
				return err
			case result.Resource.GetState() == pb.Release_AWAITING_APPROVAL:
				job.Rest = 10 * s.config.Poll // People take hours, and an approval looks for itself.
			}
			return queue.ErrNotYet
		},
	}.Run(ctx, s.db)
}

// nudgeReleases has the releases of some apps look at them at once. One that it has to skip does so at its next poll.
func nudgeReleases(batch *pgx.Batch, changes []appChange) {
	moved := slices.DeleteFunc(slices.Clone(changes), func(c appChange) bool { return c.from.app.GetStatus().GetState() == c.to.app.GetStatus().GetState() })
	if len(moved) == 0 {
		return
	}
	batch.Queue(`
		update jobs set due_time = now() where kind = $1 and key = any (array(
			select key from jobs where kind = $1 and key = any (array(select id from releases where end_time is null and apps && $2))
			for update skip locked))`,
		string(releaseJobs), pg.Column(moved, func(c appChange) string { return c.to.app.GetName() }))
}

// ReleaseTx is the transaction in which a release and its apps change together.
type ReleaseTx struct {
	Record *release.Record
	// Now is the database's time.
	Now time.Time

	store *Store
	q     pg.Querier
}

// Read reads within the transaction.
func (tx *ReleaseTx) Read() Reader { return tx.store.readerIn(tx.q) }

// Rehearse runs a verb on a release that is not stored, and takes back all that it writes.
func (s *Store) Rehearse(ctx context.Context, verb ReleaseVerb) error {
	_, err := write(ctx, s, Write{ValidateOnly: true}, false, func(ctx context.Context, q pg.Querier) (*pb.Release, error) {
		return nil, verb(ctx, &ReleaseTx{store: s, q: q, Now: time.Now()})
	})
	return err
}

// World reads what the release decides on. It first takes its turn in each of the release's
// environments, so that of two releases which begin together, the second sees the first.
func (tx *ReleaseTx) World(ctx context.Context) (w release.World, _ error) {
	r, holders := tx.Record, map[string]string{}
	var batch pgx.Batch
	batch.Queue(`select pg_advisory_xact_lock(hashtextextended('berth releases ' || id, 0)) from unnest($1::text[]) as id`, release.Environments(r.Release))
	batch.Queue(`
		select unnest(holds), id from releases
		where end_time is null and holds && $1 and id <> $2 and ($3::timestamptz is null or (start_time, id) < ($3, $2))
		order by start_time`,
		pg.Column(r.GetChanges(), (*pb.Change).GetApp), names.ID(r.GetName()), optionalTime(r.GetStartTime()),
	).Query(func(rows pgx.Rows) error {
		var app, id string
		_, err := pgx.ForEachRow(rows, []any{&app, &id}, func() error {
			holders[app] = names.Release(id)
			return nil
		})
		return err
	})
	batch.Queue(`select resource from restores`).QueryRow(func(row pgx.Row) error {
		restore, err := pg.Message[*pb.Restore](row)
		if err == nil {
			w.Restored = restore.GetDetectTime().AsTime()
		}
		return pg.IgnoreNoRows(err)
	})
	batch.Queue(`
		select array(select caller from unnest($1::text[]) as caller
		where starts_with(caller, $2) and not exists (select from tokens where id = substr(caller, length($2) + 1)))`, r.Callers(), names.Token(""),
	).QueryRow(func(row pgx.Row) error { return row.Scan(&w.Revoked) })
	if err := tx.q.SendBatch(ctx, &batch).Close(); err != nil {
		return w, err
	}
	reads, err := readApps(ctx, tx.q, pg.Column(r.GetChanges(), release.AppOf))
	for _, read := range reads {
		w.Now = read.now
		w.Subjects = append(w.Subjects, release.Subject{
			App: read.app(), Environment: read.environment, History: tx.Read().History(ctx, read.row.app), HeldBy: holders[read.row.name.String()],
		})
	}
	return w, err
}

// WriteApps is [Store.WriteApps] within the transaction, which can go on after an error.
func (tx *ReleaseTx) WriteApps(ctx context.Context, origin Origin, writes ...AppWrite) (apps []*pb.AppService, err error) {
	err = tx.Try(ctx, func() (keep bool, err error) {
		apps, err = tx.store.writeApps(ctx, tx.q, Write{Origin: origin}, writes...)
		return true, err
	})
	return apps, err
}

// PretendGone drops the rows of some apps, as if their cluster had confirmed their deletes. It is only for work that [ReleaseTx.Try] takes back.
func (tx *ReleaseTx) PretendGone(ctx context.Context, apps []*pb.AppService) error {
	for _, app := range apps {
		name, _ := names.ParseApp(app.GetName())
		if _, err := tx.q.Exec(ctx, `delete from app_services where environment = $1 and id = $2`, name.Environment, name.ID); err != nil {
			return err
		}
	}
	return nil
}

// Try takes back what some work has written, unless the work succeeds and asks to keep it.
func (tx *ReleaseTx) Try(ctx context.Context, work func() (keep bool, err error)) error {
	if _, err := tx.q.Exec(ctx, `savepoint try`); err != nil {
		return err
	}
	keep, err := work()
	end := `release savepoint try`
	if err != nil || !keep {
		end = `rollback to savepoint try; ` + end
	}
	// If this fails, the transaction is lost, and no caller may take err for a mere refusal.
	_, lost := tx.q.Exec(ctx, end)
	return cmp.Or(lost, err)
}
