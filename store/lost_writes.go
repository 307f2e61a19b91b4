package store

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/store/internal/pg"
)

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
	r.ReusedGeneration = r.app.GetGeneration() - 1
	if state == writeLost {
		r.ReusedGeneration = r.app.GetGeneration()
		r.app.LostWrite = lostWriteOf(stamp)
	}
	_, err = tx.Exec(ctx, `update app_services set reused_generation = $3 where environment = $1 and id = $2`, r.name.Environment, r.name.ID, r.ReusedGeneration)
	return err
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
		replaced = replaced || slices.Contains(wholeSpecMethods, event.GetMethod())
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
