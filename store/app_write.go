package store

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/history"
)

// Basis is what a verb decides on.
type Basis struct {
	// App is the stored app, or nil. A verb must not change it.
	App         *pb.AppService
	Environment *pb.Environment
	// Now is the database's time.
	Now time.Time
	// Read reads whatever else the verb needs.
	Read Reader
}

// AppVerb returns an app's next state. It may be called more than once.
type AppVerb func(Basis) (*pb.AppService, error)

// WriteApp applies a verb to an app. If the result differs, it is stored with a
// new etag, a revision if its generation is new, an event and an entry in the feed.
func (s *Store) WriteApp(ctx context.Context, w Write, name names.App, verb AppVerb) (Result[*pb.AppService], error) {
	traceParent, end := traceWrite(ctx)
	result, err := write(ctx, s, w, &appMutation{store: s, verb: verb, row: appRow{name: name}, traceParent: traceParent}, false)
	end(err)
	if violated(err) == "app_environment" {
		err = NotFound(names.Environment(name.Environment))
	}
	if err == nil {
		s.written.raise()
	}
	return result, err
}

// ChangedFields returns the paths at which two versions of an app differ, as the history names them.
func ChangedFields(before, after *pb.AppService) []string {
	return history.ChangedFields(before, after)
}

type appMutation struct {
	store *Store
	verb  AppVerb
	row   appRow
	// maxApps is the environment's, if it has one.
	maxApps     *int32
	traceParent string
}

func (m *appMutation) name() string { return m.row.name.String() }

func (m *appMutation) lock() statement {
	return statement{
		`select from app_services where environment = @environment and id = @id for update`,
		pgx.NamedArgs{"environment": m.row.name.Environment, "id": m.row.name.ID},
	}
}

func (m *appMutation) decide(ctx context.Context, tx querier) (stored, next *pb.AppService, now time.Time, err error) {
	read, err := m.store.appReads.do(ctx, tx, m.row.name)
	if err != nil {
		return nil, nil, now, err
	}
	if read.environment == nil {
		return nil, nil, now, NotFound(names.Environment(m.row.name.Environment))
	}
	if m.row, m.maxApps = read.row, nil; read.environment.GetPolicy() != nil {
		m.maxApps = read.environment.GetPolicy().MaxApps
	}
	next, err = m.verb(Basis{App: m.row.app, Environment: read.environment, Now: read.now, Read: m.store.readerIn(tx)})
	return m.row.app, next, read.now, err
}

func (m *appMutation) save(ctx context.Context, tx querier, w Write, stored, next *pb.AppService, now time.Time) (bool, error) {
	related, counted := !relationsOf(stored).equal(relationsOf(next)), stored == nil && m.maxApps != nil
	if (related || counted) && tx == nil {
		return false, nil // This takes a transaction, which the next try has.
	}
	next.TraceParent = m.traceParent
	if next.GetUid() == "" {
		// Ids that rise with time keep the indexes on them compact.
		next.Uid = uuid.Must(uuid.NewV7()).String()
	}
	row := m.row
	row.app = next
	row.deriveStatus(now)
	saved, err := m.store.appSaves.do(ctx, tx, appChange{from: m.row, to: row, write: w, events: w.sign(now, history.OfAppWrite(stored, next))})
	if saved && counted {
		err = checkRoom(ctx, tx, "app_services", row.name.Environment, *m.maxApps,
			fmt.Errorf("%w: policy.maxApps is %d; delete an app, or ask an admin to raise it", ErrFull, *m.maxApps))
	}
	if saved && related && err == nil {
		err = relate(ctx, tx, row)
	}
	return saved, err
}

// appRead is all that a write needs to know. The environment is nil if there is none.
type appRead struct {
	row         appRow
	environment *pb.Environment
	now         time.Time
}

// readApps is written for the planner in the same way as saveAppsSQL.
func (s *Store) readApps(ctx context.Context, q querier, apps []names.App) ([]appRead, error) {
	environments, ids := columnsOf(apps)
	rows, _ := q.Query(ctx, `
		select w.environment, w.id, clock_timestamp(), e.resource, coalesce(a.version, 0), a.resource, a.report,
			coalesce(a.silent, e.silent, false)
		from unnest((select $1::text[]), (select $2::text[])) with ordinality as w (environment, id, n)
		left join lateral (
			select e.resource, `+isSilent("$3")+` as silent
			from environments e join clusters c on c.id = e.cluster where e.id = w.environment offset 0) e on true
		left join lateral (select * from app_services where environment = w.environment and id = w.id offset 0) a on true
		order by w.n`, environments, ids, s.config.Silence)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (r appRead, err error) {
		err = row.Scan(&r.row.name.Environment, &r.row.name.ID, &r.now, decode(&r.environment),
			&r.row.version, decode(&r.row.app), decode(&r.row.report), &r.row.silent)
		r.row.cluster = r.environment.GetCluster()
		return r, err
	})
}
