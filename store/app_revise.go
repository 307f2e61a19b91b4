package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store/internal/history"
)

// reviseApps changes what is known about many apps, as opposed to what is asked
// of them. which selects and locks rows of app_services a and environments e.
// Rows that revise leaves as they are cause no write. It returns how many rows
// were selected.
func (s *Store) reviseApps(ctx context.Context, tx querier, origin Origin, which statement, revise func(row *appRow, now time.Time)) (int, error) {
	var now time.Time
	rows, _ := tx.Query(ctx, `
		select now(), e.cluster, a.environment, a.id, a.version, a.resource, a.report, a.silent, a.doubted
		from app_services a join environments e on e.id = a.environment `+which.sql, which.args)
	selected, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (r appRow, err error) {
		err = row.Scan(&now, &r.cluster, &r.name.Environment, &r.name.ID, &r.version, decode(&r.app), decode(&r.report), &r.silent, &r.doubted)
		return r, err
	})
	if err != nil {
		return 0, err
	}
	var changes []appChange
	var farewells []*pb.Event
	var sequel pgx.Batch
	for _, row := range selected {
		next := row.clone()
		switch revise(&next, now); {
		case next.app == nil:
			removeApp(&sequel, row)
			farewells = append(farewells, history.About(row.app, pb.Event_DELETED, "The app is gone."))
		case next.silent != row.silent || !proto.Equal(next.report, row.report) || !proto.Equal(next.app.GetLostWrite(), row.app.GetLostWrite()):
			next.deriveStatus(now)
			events := origin.sign(now, history.OfReport(next.app, row.report, next.report)...)
			endRollouts(&sequel, next, events)
			changes = append(changes, appChange{from: row, to: next, events: events})
		}
	}
	if len(changes) > 0 {
		if _, err := s.saveApps(ctx, tx, changes); err != nil {
			return 0, err
		}
	}
	if len(farewells) > 0 {
		if err := record(ctx, tx, origin.sign(now, farewells...)); err != nil {
			return 0, err
		}
	}
	if sequel.Len() > 0 {
		err = tx.SendBatch(ctx, &sequel).Close()
	}
	return len(selected), err
}
