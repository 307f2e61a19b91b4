package lifecycle

import (
	"errors"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/migration"
)

// ErrIrreversible says that only a person may decide to go back.
var ErrIrreversible = errors.New("going back would cross a preDeploy that is marked irreversible; deploy a fix, or roll back by hand")

// NoteMigrations gives an app that has been rolled back the migrations which that crosses. history is the app's before.
func NoteMigrations(restored *pb.AppService, history History) error {
	rollback := restored.GetRollback()
	// Several revisions in a row can share one migration, which is named by the first of them.
	var later *Revision
	for n := restored.GetGeneration(); n > rollback.GetRevision(); {
		r, err := history(n)
		if err != nil || r == nil || r.GetRevision() <= rollback.GetRevision() {
			return err
		}
		n = r.GetRevision() - 1
		if !r.migratedPast(restored.GetSpec(), restored.GetPinnedDigest()) || slices.ContainsFunc(r.GetProblems(), hasReason(reason.PreDeployFailed)) ||
			r.Rollout == rollback.GetUndoneGeneration() && isHeldBeforeMigration(restored, r.Rollout) {
			continue
		}
		if later != nil && !later.migratedPast(r.GetSpec(), r.digest()) {
			rollback.CrossedMigrations = rollback.GetCrossedMigrations()[1:]
		}
		rollback.CrossedMigrations = slices.Insert(rollback.GetCrossedMigrations(), 0, r.GetRevision())
		rollback.Irreversible, later = rollback.GetIrreversible() || r.GetSpec().GetPreDeploy().GetIrreversible(), r
	}
	return nil
}

// isHeldBeforeMigration reports whether the cluster has seen a rollout, and holds it with no run of preDeploy begun.
// A cluster that is away may have begun one since, and an order to a canary takes an ended run out of the status.
func isHeldBeforeMigration(app *pb.AppService, rollout int32) bool {
	status := app.GetStatus()
	has := func(name reason.Reason) bool { return spec.HasProblem(status.GetProblems(), name) }
	isHeld := status.GetReadyGeneration() < rollout && rollout <= status.GetObservedGeneration() && (has(reason.DependencyNotReady) || has(reason.Paused))
	return isHeld && status.GetPreDeploy().GetTask() == "" && app.GetCanary().GetOrder() == nil && !has(reason.ClusterDisconnected)
}

// migratedPast reports whether the revision calls for a migration that an earlier spec and its bytes did not have.
func (r *Revision) migratedPast(earlier *pb.AppServiceSpec, digest string) bool {
	return migration.Crosses(r.GetSpec(), earlier) || r.GetSpec().GetPreDeploy() != nil && knownToDiffer(r.Snapshot.GetPinnedDigest(), digest)
}
