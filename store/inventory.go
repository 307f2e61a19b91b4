package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// TakeInventory compares the writes that the cluster runs with the database's.
// It must come before any intent is sent.
func (c *Connection) TakeInventory(ctx context.Context, stamps []*pb.Stamp) error {
	defer c.store.written.raise()
	held, err := query(ctx, func(ctx context.Context) (map[names.App]*pb.Stamp, error) { return c.placeStamps(ctx, stamps) })
	if err != nil {
		return err
	}
	// Mostly there are none, which spares a reconnecting cluster's rows their locks.
	differing, err := query(ctx, func(ctx context.Context) ([]names.App, error) { return c.findDiffering(ctx, held) })
	if err != nil {
		return err
	}
	for apps := range slices.Chunk(differing, 200) {
		if err := bounded(ctx, func(ctx context.Context) error {
			return c.store.transact(ctx, func(tx pgx.Tx) error { return c.reconcileStamps(ctx, tx, apps, held) })
		}); err != nil {
			return err
		}
	}
	return nil
}

// placeStamps goes by where a custom resource is, and not by what it calls
// itself, or one in any namespace could speak for another team's app.
func (c *Connection) placeStamps(ctx context.Context, stamps []*pb.Stamp) (map[names.App]*pb.Stamp, error) {
	var environments map[string]string
	if err := c.store.pool.QueryRow(ctx, `select jsonb_object_agg(namespace, id) from environments where cluster = $1`,
		c.cluster).Scan(&environments); err != nil {
		return nil, err
	}
	held := make(map[names.App]*pb.Stamp, len(stamps))
	for _, stamp := range stamps {
		held[names.App{Environment: environments[stamp.GetNamespace()], ID: stamp.GetId()}] = stamp
	}
	return held, nil
}

func (c *Connection) findDiffering(ctx context.Context, held map[names.App]*pb.Stamp) (differing []names.App, err error) {
	rows, _ := c.store.pool.Query(ctx, `
		select a.environment, a.id, a.resource from app_services a join environments e on e.id = a.environment
		where e.cluster = $1 and a.state <> 'DELETING' order by a.environment, a.id`, c.cluster)
	var name names.App
	var app *pb.AppService
	_, err = pgx.ForEachRow(rows, []any{&name.Environment, &name.ID, decode(&app)}, func() error {
		if stamp := held[name]; stamp.GetEtag() != app.GetEtag() && (stamp != nil || app.GetStatus().GetObservedGeneration() > 0) {
			differing = append(differing, name)
		}
		return nil
	})
	return differing, err
}

func (c *Connection) reconcileStamps(ctx context.Context, tx pgx.Tx, apps []names.App, held map[names.App]*pb.Stamp) error {
	if err := c.heartbeat(ctx, tx, nil); err != nil {
		return err
	}
	var failure error
	_, err := c.store.reviseApps(ctx, tx, Itself, c.locking(apps), func(row *appRow, _ time.Time) {
		if failure != nil || row.app.GetDeleteTime() != nil {
			return
		}
		stamp := held[row.name]
		if row.report.GetState() == pb.AppServiceStatus_READY && stamp.GetGeneration() < row.report.GetObservedGeneration() {
			row.forgetReport() // The cluster has lost the app or gone back in time, and may be long in catching up.
		}
		if stamp != nil {
			failure = row.takeStamp(ctx, tx, stamp)
		}
	})
	return errors.Join(failure, err)
}

// takeStamp marks an app of which the cluster runs a write that the database has lost.
func (r *appRow) takeStamp(ctx context.Context, tx querier, stamp *pb.Stamp) error {
	fate, err := fateOf(ctx, tx, r.app, stamp.GetWriteTime().AsTime())
	if err != nil || fate == known {
		return err
	}
	// What the cluster remembers as ready was not these revisions, though it had their numbers.
	r.doubted = r.app.GetGeneration() - 1
	if fate == lost {
		r.doubted = r.app.GetGeneration()
		r.app.LostWrite = &pb.LostWrite{Time: stamp.GetWriteTime(), Replicas: stamp.Replicas, Autoscaling: stamp.GetAutoscaling()}
	}
	_, err = tx.Exec(ctx, `update app_services set doubted = $3 where environment = $1 and id = $2`, r.name.Environment, r.name.ID, r.doubted)
	return err
}

// fate is what has become of a write.
type fate int

const (
	known fate = iota
	lost
	// replaced is lost, but followed by a write that does not build on the one before.
	replaced
)

var freshStarts = []string{"CreateAppService", "ApplyAppService", "RecoverAppService"}

// fateOf looks for a write in an app's history, where each has an event of
// exactly its time. The app's own time cannot tell: a patch made after a restore
// is newer than the lost write, yet builds on the spec before it.
func fateOf(ctx context.Context, tx querier, app *pb.AppService, written time.Time) (fate, error) {
	if written.After(app.GetUpdateTime().AsTime()) {
		return lost, nil
	}
	var remembered bool
	if err := tx.QueryRow(ctx, `select coalesce((select create_time <= $1 from events order by position limit 1), false)`,
		written).Scan(&remembered); err != nil || !remembered {
		return known, err
	}
	rows, _ := tx.Query(ctx, `select event from events where resource = $1 and create_time >= $2`, app.GetName(), written)
	defer rows.Close()
	verdict := lost
	for rows.Next() {
		var event *pb.Event
		if err := rows.Scan(decode(&event)); err != nil || event.GetTime().AsTime().Equal(written) {
			return known, err
		}
		if slices.Contains(freshStarts, event.GetMethod()) {
			verdict = replaced
		}
	}
	return verdict, rows.Err()
}
