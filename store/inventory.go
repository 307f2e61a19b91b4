package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/store/internal/pg"
)

// KeepStamps stores a part of an inventory, which begins with the stamp at first.
func (c *Connection) KeepStamps(ctx context.Context, first int, part *pb.Inventory) error {
	return c.store.db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		if err := c.heartbeat(ctx, tx, nil); err != nil {
			return err
		}
		// A part that was stored and not acknowledged comes again, and so do those after it.
		if _, err := tx.Exec(ctx, `delete from inventory_parts where cluster = $1 and first_stamp >= $2`, c.cluster, first); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `insert into inventory_parts values ($1, $2, $3)`, c.cluster, first, pg.Encode(part))
		return err
	})
}

// KeptStamps returns the first count stamps of the inventory, which [Connection.KeepStamps] has stored.
func (c *Connection) KeptStamps(ctx context.Context, count int) ([]*pb.Stamp, error) {
	if count == 0 {
		return nil, nil
	}
	return pg.Get(ctx, func(ctx context.Context) (stamps []*pb.Stamp, err error) {
		rows, _ := c.store.db.Query(ctx, `select stamps from inventory_parts where cluster = $1 and first_stamp < $2 order by first_stamp`, c.cluster, count)
		var part *pb.Inventory
		_, err = pgx.ForEachRow(rows, []any{pg.Decode(&part)}, func() error {
			if stamps = append(stamps, part.GetStamps()...); len(stamps) > count {
				return ErrConnectionReplaced
			}
			return nil
		})
		if err == nil && len(stamps) < count {
			err = ErrConnectionReplaced
		}
		return stamps, err
	})
}

// inventory compares what a cluster runs with the database.
type inventory struct {
	*Connection
	running      map[names.App]*pb.Stamp
	environments map[string]*pb.Environment
	// missing has the apps that the cluster once reported on and now lacks, with whether that is unexplained.
	missing map[names.App]bool
	// restored says that a watermark has shown a restore, and foundLoss that a stamp has.
	restored, foundLoss bool
}

// TakeInventory marks the apps of which the cluster knows better than the database.
// It must come before any intent is sent.
func (c *Connection) TakeInventory(ctx context.Context, stamps []*pb.Stamp) error {
	defer c.store.feed.Announce()
	inv, err := pg.Get(ctx, func(ctx context.Context) (*inventory, error) { return c.newInventory(ctx, stamps) })
	if err != nil {
		return err
	}
	if err := inv.revise(ctx, inv.differs, inv.compareWrites); err != nil || !inv.restored && !inv.foundLoss {
		return err
	}
	return inv.revise(ctx,
		func(name names.App, app *pb.AppService) bool { return inv.unstampedLoss(name, app) != nil },
		func(_ context.Context, _ pg.Querier, row *appRow) error {
			row.app.LostWrite = cmp.Or(inv.unstampedLoss(row.name, row.app), row.app.GetLostWrite())
			return nil
		})
}

func (c *Connection) newInventory(ctx context.Context, stamps []*pb.Stamp) (*inventory, error) {
	inv := &inventory{
		Connection: c, running: make(map[names.App]*pb.Stamp, len(stamps)),
		environments: map[string]*pb.Environment{}, missing: map[names.App]bool{},
	}
	byNamespace := map[string]string{}
	var id string
	var environment *pb.Environment
	rows, _ := c.store.db.Query(ctx, `select id, resource, $2 or `+restorePending+` from environments where cluster = $1`, c.cluster, !c.lostUntil.IsZero())
	_, err := pgx.ForEachRow(rows, []any{&id, pg.Decode(&environment), &inv.restored}, func() error {
		inv.environments[id], byNamespace[environment.GetNamespace()] = environment, id
		return nil
	})
	// A stamp goes by where its custom resource is, and not by what that calls
	// itself, or one in any namespace could speak for another team's app.
	for _, stamp := range stamps {
		inv.running[names.App{Environment: byNamespace[stamp.GetNamespace()], ID: stamp.GetId()}] = stamp
	}
	return inv, err
}

// revise updates those of the cluster's apps that are concerned. Mostly there are
// none, and looking first spares the rows of a reconnecting cluster their locks.
func (inv *inventory) revise(ctx context.Context, concerned func(names.App, *pb.AppService) bool, update func(context.Context, pg.Querier, *appRow) error) error {
	found, err := pg.Get(ctx, func(ctx context.Context) (found []names.App, err error) {
		rows, _ := inv.store.db.Query(ctx, `
			select a.environment, a.id, a.resource from app_services a join environments e on e.id = a.environment
			where e.cluster = $1 and a.state <> 'DELETING' order by a.environment, a.id`, inv.cluster)
		var name names.App
		var app *pb.AppService
		_, err = pgx.ForEachRow(rows, []any{&name.Environment, &name.ID, pg.Decode(&app)}, func() error {
			if concerned(name, app) {
				found = append(found, name)
			}
			return nil
		})
		return found, err
	})
	for apps := range slices.Chunk(found, 200) {
		if err != nil {
			break
		}
		err = inv.store.db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
			failure := inv.heartbeat(ctx, tx, nil)
			if failure != nil {
				return failure
			}
			err := inv.updateStatuses(ctx, tx, Itself, apps, func(row *appRow, _ time.Time) {
				if failure == nil && row.app.GetDeleteTime() == nil {
					failure = update(ctx, tx, row)
				}
			})
			return errors.Join(failure, err)
		})
	}
	return err
}

func (inv *inventory) differs(name names.App, app *pb.AppService) bool {
	stamp := inv.running[name]
	return stamp.GetEtag() != app.GetEtag() && (stamp != nil || app.GetStatus().GetObservedGeneration() > 0)
}

// compareWrites marks an app of which the cluster runs a write that the database has lost.
func (inv *inventory) compareWrites(ctx context.Context, tx pg.Querier, r *appRow) error {
	stamp := inv.running[r.name]
	if stamp == nil {
		inv.missing[r.name] = !slices.ContainsFunc(r.Report.GetProblems(), isNotMirrored)
	}
	if r.Report.GetState() == pb.AppServiceStatus_READY && stamp.GetGeneration() < r.Report.GetObservedGeneration() {
		r.Forget() // The cluster has lost the app or gone back in time, and may be long in catching up.
	}
	// Anyone can have written an edited stamp, so it is no proof of a restore.
	if stamp == nil || stamp.GetEdited() && !inv.restored {
		return nil
	}
	state, err := findWrite(ctx, tx, r.app, stamp)
	if err != nil || state == writeKnown {
		return err
	}
	inv.foundLoss = inv.foundLoss || r.app.GetLostWrite() == nil
	// What the cluster remembers as ready was not these revisions, though it had their numbers.
	r.DoubtedGeneration = r.app.GetGeneration() - 1
	if state == writeLost {
		r.DoubtedGeneration = r.app.GetGeneration()
		r.app.LostWrite = lostWriteOf(stamp)
	}
	return nil
}

// isNotMirrored recognises a problem that explains why an app has no custom resource.
func isNotMirrored(problem *pb.Problem) bool { return problem.GetReason() == reason.NamespaceNotServed }

func lostWriteOf(stamp *pb.Stamp) *pb.LostWrite {
	return &pb.LostWrite{Time: stamp.GetWriteTime(), Replicas: stamp.Replicas, Autoscaling: stamp.GetAutoscaling()}
}

// unstampedLoss returns what a restore seems to have undone that leaves no stamp: the
// delete of an app, or a change of its routing. Without a restore, the same
// differences are only what the cluster has yet to catch up with.
func (inv *inventory) unstampedLoss(name names.App, app *pb.AppService) *pb.LostWrite {
	vanished, reported := inv.missing[name]
	if !reported {
		vanished = app.GetCreateTime().AsTime().Before(inv.lostUntil) // It reached the cluster after the backup.
	}
	switch stamp := inv.running[name]; {
	case app.GetLostWrite() != nil:
		return nil
	case stamp == nil && vanished:
		return &pb.LostWrite{Deleted: true, Time: app.GetUpdateTime(), Replicas: app.GetSpec().Replicas, Autoscaling: app.GetSpec().GetAutoscaling()}
	case stamp.GetRouting() != nil && len(app.GetSpec().GetRoutes()) > 0 && !spec.SameRouting(stamp.GetRouting(), inv.environments[name.Environment].GetRouting()):
		return lostWriteOf(stamp)
	default:
		return nil
	}
}

// writeState is what has become of a write.
type writeState int

const (
	writeKnown writeState = iota
	writeLost
	// writeReplaced is lost, but followed by writes that take nothing from the one before.
	writeReplaced
)

// wholeSpecMethods are the calls that do not build on the stored spec, but for its scale.
var wholeSpecMethods = []string{"CreateAppService", "ApplyAppService", RecoverMethod}

// findWrite looks for a write in an app's history, where each has an event of
// exactly its time. The app's own time cannot tell: a patch made after a restore
// is newer than the lost write, yet builds on the spec before it.
func findWrite(ctx context.Context, tx pg.Querier, app *pb.AppService, stamp *pb.Stamp) (writeState, error) {
	written := stamp.GetWriteTime().AsTime()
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
	scale := &pb.LostWrite{Time: stamp.GetWriteTime(), Replicas: app.GetSpec().Replicas, Autoscaling: app.GetSpec().GetAutoscaling()}
	replaced, scaleMeant := false, proto.Equal(scale, lostWriteOf(stamp))
	for rows.Next() {
		var event *pb.Event
		if err := rows.Scan(pg.Decode(&event)); err != nil || event.GetTime().AsTime().Equal(written) {
			return writeKnown, err
		}
		replaced = replaced || slices.Contains(wholeSpecMethods, event.GetMethod()) && event.GetType() != pb.Event_WRITE_REFUSED
		scaleMeant = scaleMeant || slices.ContainsFunc(event.GetChangedFields(), isScaleField) ||
			event.GetType() == pb.Event_CREATED && (scale.Replicas != nil || scale.Autoscaling != nil)
	}
	// An Apply that names no scale has kept the backup's, and would undo the cluster's.
	if replaced && scaleMeant {
		return writeReplaced, rows.Err()
	}
	return writeLost, rows.Err()
}

func isScaleField(path string) bool {
	return path == "spec.replicas" || strings.HasPrefix(path, "spec.autoscaling")
}
