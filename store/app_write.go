package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Basis is what a verb decides on.
type Basis struct {
	// App is the stored app, or nil. A verb must not change it.
	App         *pb.AppService
	Environment *pb.Environment
	// Now is the database's time.
	Now time.Time
}

// AppVerb returns an app's next state. It may be called more than once.
type AppVerb func(Basis) (*pb.AppService, error)

// WriteApp applies a verb to an app. If the result differs, it is stored with a
// new etag, a revision if its generation is new, and an entry in the feed.
func (s *Store) WriteApp(ctx context.Context, w Write, name names.App, verb AppVerb) (Result[*pb.AppService], error) {
	result, err := write(ctx, s, w, &appMutation{verb: verb, silence: s.config.Silence, row: appRow{name: name}})
	if violated(err) == "app_environment" {
		err = fmt.Errorf("%s %w", names.Environment(name.Environment), ErrNotFound)
	}
	if err == nil {
		s.written.raise()
	}
	return result, err
}

type appMutation struct {
	verb    AppVerb
	silence time.Duration
	row     appRow
}

func (m *appMutation) name() string { return m.row.name.String() }

func (m *appMutation) lock() statement {
	return statement{
		`select from app_services where environment = @environment and id = @id for update`,
		pgx.NamedArgs{"environment": m.row.name.Environment, "id": m.row.name.ID},
	}
}

func (m *appMutation) decide(ctx context.Context, q querier) (stored, next *pb.AppService, now time.Time, err error) {
	row := appRow{name: m.row.name}
	var environment *pb.Environment
	err = q.QueryRow(ctx, `
		select e.resource, clock_timestamp(), coalesce(a.version, 0), a.resource, a.report,
			coalesce(a.silent, (select `+isSilent("$3")+` from clusters c where c.id = e.cluster))
		from environments e left join app_services a on a.environment = e.id and a.id = $2
		where e.id = $1`,
		row.name.Environment, row.name.ID, m.silence,
	).Scan(decode(&environment), &now, &row.version, decode(&row.app), decode(&row.report), &row.silent)
	if errors.Is(err, pgx.ErrNoRows) {
		err = fmt.Errorf("%s %w", names.Environment(row.name.Environment), ErrNotFound)
	}
	if err != nil {
		return nil, nil, now, err
	}
	row.cluster = environment.GetCluster()
	m.row = row
	next, err = m.verb(Basis{App: row.app, Environment: environment, Now: now})
	return row.app, next, now, err
}

func (m *appMutation) save(stored, next *pb.AppService) statement {
	if stored == nil {
		// Ids that rise with time keep the indexes on them compact.
		next.Uid = uuid.Must(uuid.NewV7()).String()
	}
	row := m.row
	row.app = next
	row.deriveStatus(next.GetUpdateTime().AsTime())
	return m.row.become(row)
}
