package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/pg"
)

// TakeInventory compares the writes that the cluster runs with the database's.
// It must come before any intent is sent.
func (c *Connection) TakeInventory(ctx context.Context, stamps []*pb.Stamp) error {
	defer c.store.feed.Announce()
	running, err := pg.Get(ctx, func(ctx context.Context) (map[names.App]*pb.Stamp, error) { return c.stampsByApp(ctx, stamps) })
	if err != nil {
		return err
	}
	// Mostly there are none, which spares a reconnecting cluster's rows their locks.
	differing, err := pg.Get(ctx, func(ctx context.Context) ([]names.App, error) { return c.findDiffering(ctx, running) })
	if err != nil {
		return err
	}
	for apps := range slices.Chunk(differing, 200) {
		if err := c.store.db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error { return c.reconcileStamps(ctx, tx, apps, running) }); err != nil {
			return err
		}
	}
	return nil
}

// stampsByApp goes by where a custom resource is, and not by what it calls
// itself, or one in any namespace could speak for another team's app.
func (c *Connection) stampsByApp(ctx context.Context, stamps []*pb.Stamp) (map[names.App]*pb.Stamp, error) {
	var environments map[string]string
	if err := c.store.db.QueryRow(ctx, `select jsonb_object_agg(namespace, id) from environments where cluster = $1`,
		c.cluster).Scan(&environments); err != nil {
		return nil, err
	}
	running := make(map[names.App]*pb.Stamp, len(stamps))
	for _, stamp := range stamps {
		running[names.App{Environment: environments[stamp.GetNamespace()], ID: stamp.GetId()}] = stamp
	}
	return running, nil
}

func (c *Connection) findDiffering(ctx context.Context, running map[names.App]*pb.Stamp) (differing []names.App, err error) {
	rows, _ := c.store.db.Query(ctx, `
		select a.environment, a.id, a.resource from app_services a join environments e on e.id = a.environment
		where e.cluster = $1 and a.state <> 'DELETING' order by a.environment, a.id`, c.cluster)
	var name names.App
	var app *pb.AppService
	_, err = pgx.ForEachRow(rows, []any{&name.Environment, &name.ID, pg.Decode(&app)}, func() error {
		if stamp := running[name]; stamp.GetEtag() != app.GetEtag() && (stamp != nil || app.GetStatus().GetObservedGeneration() > 0) {
			differing = append(differing, name)
		}
		return nil
	})
	return differing, err
}

func (c *Connection) reconcileStamps(ctx context.Context, tx pgx.Tx, apps []names.App, running map[names.App]*pb.Stamp) error {
	if err := c.heartbeat(ctx, tx, nil); err != nil {
		return err
	}
	var failure error
	err := c.updateStatuses(ctx, tx, Itself, apps, func(row *appRow, _ time.Time) {
		if failure != nil || row.app.GetDeleteTime() != nil {
			return
		}
		stamp := running[row.name]
		if row.Report.GetState() == pb.AppServiceStatus_READY && stamp.GetGeneration() < row.Report.GetObservedGeneration() {
			row.Forget() // The cluster has lost the app or gone back in time, and may be long in catching up.
		}
		if stamp != nil {
			failure = row.markLostWrite(ctx, tx, stamp)
		}
	})
	return errors.Join(failure, err)
}

// markLostWrite marks an app of which the cluster runs a write that the database has lost.
func (r *appRow) markLostWrite(ctx context.Context, tx pg.Querier, stamp *pb.Stamp) error {
	state, err := findWrite(ctx, tx, r.app, stamp.GetWriteTime().AsTime())
	if err != nil || state == writeKnown {
		return err
	}
	// What the cluster remembers as ready was not these revisions, though it had their numbers.
	r.ReusedGeneration = r.app.GetGeneration() - 1
	if state == writeLost {
		r.ReusedGeneration = r.app.GetGeneration()
		r.app.LostWrite = &pb.LostWrite{Time: stamp.GetWriteTime(), Replicas: stamp.Replicas, Autoscaling: stamp.GetAutoscaling()}
	}
	_, err = tx.Exec(ctx, `update app_services set reused_generation = $3 where environment = $1 and id = $2`, r.name.Environment, r.name.ID, r.ReusedGeneration)
	return err
}

// writeState is what has become of a write.
type writeState int

const (
	writeKnown writeState = iota
	writeLost
	// writeReplaced is lost, but followed by a write that does not build on the one before.
	writeReplaced
)

// wholeSpecMethods are the calls that do not build on the stored spec.
var wholeSpecMethods = []string{"CreateAppService", "ApplyAppService", "RecoverAppService"}

// findWrite looks for a write in an app's history, where each has an event of
// exactly its time. The app's own time cannot tell: a patch made after a restore
// is newer than the lost write, yet builds on the spec before it.
func findWrite(ctx context.Context, tx pg.Querier, app *pb.AppService, written time.Time) (writeState, error) {
	if written.After(app.GetUpdateTime().AsTime()) {
		return writeLost, nil
	}
	var remembered bool
	if err := tx.QueryRow(ctx, `select coalesce((select create_time <= $1 from events order by position limit 1), false)`,
		written).Scan(&remembered); err != nil || !remembered {
		return writeKnown, err
	}
	rows, _ := tx.Query(ctx, `select event from events where resource = $1 and create_time >= $2`, app.GetName(), written)
	defer rows.Close()
	state := writeLost
	for rows.Next() {
		var event *pb.Event
		if err := rows.Scan(pg.Decode(&event)); err != nil || event.GetTime().AsTime().Equal(written) {
			return writeKnown, err
		}
		if slices.Contains(wholeSpecMethods, event.GetMethod()) {
			state = writeReplaced
		}
	}
	return state, rows.Err()
}
