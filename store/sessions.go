package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/pg"
)

// GetAppAndEnvironment returns an app with its environment, in one read.
func (s *Store) GetAppAndEnvironment(ctx context.Context, name names.App) (app *pb.AppService, environment *pb.Environment, err error) {
	err = pg.Do(ctx, func(ctx context.Context) error {
		return s.db.QueryRow(ctx, `
			select a.resource, e.resource from app_services a join environments e on e.id = a.environment
			where a.environment = $1 and a.id = $2`, name.Environment, name.ID).Scan(pg.Decode(&app), pg.Decode(&environment))
	})
	if errors.Is(err, pgx.ErrNoRows) {
		err = NotFound(name.String())
	}
	return app, environment, err
}

// RecordSession adds to an app's history that someone has reached into one of its pods.
func (s *Store) RecordSession(ctx context.Context, origin Origin, app *pb.AppService, event *pb.Event) error {
	event.Resource, event.Uid = app.GetName(), app.GetUid()
	return s.db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		// The history has the database's times throughout.
		var now time.Time
		if err := tx.QueryRow(ctx, `select now()`).Scan(&now); err != nil {
			return err
		}
		return record(ctx, tx, origin.sign(now, event))
	})
}
