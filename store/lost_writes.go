package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// FindLostWrites marks the apps of which the cluster runs a write that the
// database does not have. It must come before any intent is sent.
//
// An app's own time cannot tell: a patch made after a restore is newer than the
// lost write, yet builds on the spec before it. The history can.
func (c *Connection) FindLostWrites(ctx context.Context, stamps []*pb.Stamp) error {
	defer c.store.written.raise()
	for batch := range slices.Chunk(stamps, 200) {
		if err := bounded(ctx, func(ctx context.Context) error {
			return c.store.transact(ctx, func(tx pgx.Tx) error { return c.markLost(ctx, tx, batch) })
		}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Connection) markLost(ctx context.Context, tx pgx.Tx, stamps []*pb.Stamp) error {
	if err := c.heartbeat(ctx, tx, nil); err != nil {
		return err
	}
	byName := map[names.App]*pb.Stamp{}
	var apps []names.App
	for _, stamp := range stamps {
		name, _ := names.ParseApp(stamp.GetName())
		apps, byName[name] = append(apps, name), stamp
	}
	var failure error
	_, err := c.store.reviseApps(ctx, tx, Itself, c.locking(apps), func(row *appRow, _ time.Time) {
		stamp := byName[row.name]
		if failure != nil || stamp.GetEtag() == row.app.GetEtag() || row.app.GetDeleteTime() != nil {
			return
		}
		var lost bool
		if lost, failure = isLost(ctx, tx, row.app, stamp.GetWriteTime().AsTime()); lost {
			row.app.LostWriteTime = stamp.GetWriteTime()
		}
	})
	if failure != nil {
		return failure
	}
	return err
}

// freshStarts are the calls whose result does not build on the app before.
var freshStarts = []string{"CreateAppService", "ApplyAppService", "RecoverAppService"}

// isLost reports whether the write made at a time is neither in an app's history
// nor replaced since. Each write has an event of exactly its time.
func isLost(ctx context.Context, tx querier, app *pb.AppService, written time.Time) (bool, error) {
	if written.After(app.GetUpdateTime().AsTime()) {
		return true, nil
	}
	var remembered bool
	if err := tx.QueryRow(ctx, `select coalesce((select create_time <= $1 from events order by position limit 1), false)`,
		written).Scan(&remembered); err != nil || !remembered {
		return false, err
	}
	rows, _ := tx.Query(ctx, `select event from events where resource = $1 and create_time >= $2`, app.GetName(), written)
	defer rows.Close()
	for rows.Next() {
		var event *pb.Event
		if err := rows.Scan(decode(&event)); err != nil {
			return false, err
		}
		if event.GetTime().AsTime().Equal(written) || slices.Contains(freshStarts, event.GetMethod()) {
			return false, nil
		}
	}
	return rows.Err() == nil, rows.Err()
}
