package lifecycle

import (
	"errors"
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

var (
	// ErrNoGoodRevision says that there is nothing to go back to.
	ErrNoGoodRevision = errors.New("no other revision that was ready with pods is kept")
	// ErrPaused says that an automatic rollback has to wait.
	ErrPaused = errors.New("the app is paused")
)

// RollbackTarget chooses the revision for a rollback that names none.
func RollbackTarget(app *pb.AppService, history History) (*Revision, error) {
	target, err := history.lastGood(app, func(r *Revision) bool { return spec.WouldRollBack(app.GetSpec(), r.GetSpec()) })
	if err == nil && target == nil {
		err = fmt.Errorf("%w; name a revision, or deploy a fix", ErrNoGoodRevision)
	}
	return target, err
}

// RollBack returns the app after a caller's rollback.
func RollBack(app *pb.AppService, target *Revision, policy *pb.Policy) (*pb.AppService, error) {
	if policy.GetFrozen() && !target.GetGood() {
		return nil, fmt.Errorf("%w: %w", spec.ErrPolicy,
			spec.Invalid("revision", "was never ready with pods, and while policy.frozen is set only one that was can come back"))
	}
	var cause []*pb.Problem
	if status := app.GetStatus(); status.GetState() == pb.AppServiceStatus_FAILED && status.GetReadyGeneration() < app.GetRolloutGeneration() {
		cause = status.GetProblems()
	}
	return spec.RollBack(app, target.Revision, cause), nil
}

// Failure is a generation that failed while rollout.autoRollback was set.
type Failure struct {
	UID        string `json:"uid"`
	Generation int32  `json:"generation"`
}

// WantsAutoRollback reports whether the report of a failure calls for [AutoRollBack].
func WantsAutoRollback(app *pb.AppService, report *pb.AppServiceStatus) bool {
	return app.GetSpec().GetRollout().GetAutoRollback() && report.GetObservedGeneration() >= app.GetRolloutGeneration() && !blamesCluster(report)
}

// AutoRollBack returns the app after an automatic rollback. It decides on the app as
// it is now, so it returns that very app the second time, or after a newer deploy.
func AutoRollBack(app *pb.AppService, failure Failure, history History) (*pb.AppService, error) {
	switch {
	case app.GetUid() != failure.UID, app.GetDeleteTime() != nil, app.GetLostWrite() != nil, app.GetRolloutGeneration() > failure.Generation:
		return app, nil
	case app.GetRollback() != nil: // Undoing a rollback would bring back what was rejected.
		return app, nil
	case app.GetPaused():
		return nil, ErrPaused
	case app.GetGeneration() == failure.Generation && app.GetStatus().GetState() == pb.AppServiceStatus_PROGRESSING:
		return app, nil
	}
	if restarted, err := restartsAGoodSpec(app, history); restarted || err != nil {
		return app, err
	}
	failed, err := history(failure.Generation)
	if err != nil || failed == nil {
		return app, err
	}
	target, err := history.lastGood(app, func(*Revision) bool { return true })
	switch {
	case err != nil:
		return nil, err
	case target == nil:
		return nil, ErrNoGoodRevision
	case !spec.WouldRollBack(app.GetSpec(), target.GetSpec()):
		return app, nil // This spec has been ready. What failed is a scale, or a return to it.
	}
	next := spec.RollBack(app, target.Revision, failed.GetProblems())
	next.Rollback.Automatic = true
	return next, nil
}

// restartsAGoodSpec recognises a restart of what has been ready. The last good
// revision need not be that: after a rollback, it can be the one that was undone.
func restartsAGoodSpec(app *pb.AppService, history History) (bool, error) {
	isPresent := func(r *Revision) bool { return !spec.WouldRollBack(app.GetSpec(), r.GetSpec()) }
	before, err := history(app.GetRolloutGeneration() - 1)
	if err != nil || before == nil || !isPresent(before) {
		return false, err
	}
	good, err := history.lastGood(app, isPresent)
	return good != nil, err
}
