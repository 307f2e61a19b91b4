package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/secrets"
)

var (
	// ErrNoGoodRevision says that there is nothing to go back to.
	ErrNoGoodRevision = errors.New("no other revision that was ready with pods is kept")
	// ErrPaused says that an automatic rollback has to wait.
	ErrPaused = errors.New("the app is paused")
)

// RollbackTarget chooses the revision for a rollback that names none.
func RollbackTarget(app *pb.AppService, history History) (*Revision, error) {
	target, err := history.lastGood(app, func(r *Revision) bool {
		return r.GetRevision() != app.GetGeneration() && differs(app, restore(app, r))
	})
	if err == nil && target == nil {
		err = fmt.Errorf("%w; name a revision, or deploy a fix", ErrNoGoodRevision)
	}
	return target, err
}

// RollBack returns the app after a caller's rollback, or that very app if nothing would change.
func RollBack(app *pb.AppService, target *Revision, policy *pb.Policy) (*pb.AppService, error) {
	if policy.GetFrozen() && !target.GetGood() {
		return nil, fmt.Errorf("%w: %w", spec.ErrPolicy, spec.Invalid("revision",
			"was never ready with pods or crashed soon after, and while policy.frozen is set only a good one can come back"))
	}
	if policy.GetRequiredApprovals() > 0 && !target.GetGood() {
		return nil, fmt.Errorf("%w, as revision %d was never ready with pods or crashed soon after; choose a good one, or make it a release",
			spec.ErrApprovalRequired, target.GetRevision())
	}
	next := restore(app, target)
	if !differs(app, next) && !changesPin(app, next.GetPinnedDigest()) && proto.Equal(app.GetRestartTime(), next.GetRestartTime()) {
		return app, nil
	}
	if rolloutHasFailed(app, app.GetStatus()) {
		next.Rollback.Problems = Causes(app.GetStatus())
	}
	return next, nil
}

// Failure is a generation that failed while rollout.autoRollback was set, or by an abort that came too late.
type Failure struct {
	UID        string `json:"uid"`
	Generation int32  `json:"generation"`
}

// WantsAutoRollback reports whether the report of a failure calls for [AutoRollBack].
func WantsAutoRollback(app *pb.AppService, report *pb.AppServiceStatus) bool {
	isAskedFor := app.GetSpec().GetRollout().GetAutoRollback() || missedAbort(app, report)
	return isAskedFor && report.GetObservedGeneration() >= app.GetRolloutGeneration() &&
		blame(Causes(report)) != reason.Cluster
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
	}
	failed, err := history(failure.Generation)
	if err != nil || failed == nil {
		return app, err
	}
	if app.GetGeneration() == failure.Generation && app.GetStatus().GetState() == pb.AppServiceStatus_PROGRESSING && !failed.FailedProbation {
		return app, nil // It is recovering. If it fails again, it comes here again.
	}
	target, err := history.lastGood(app, func(*Revision) bool { return true })
	if err != nil || target == nil {
		return nil, cmp.Or(err, ErrNoGoodRevision)
	}
	next := restore(app, target)
	if target.GetRevision() >= failure.Generation || !couldHelp(app, next, failed.GetProblems()) {
		return app, nil
	}
	if err := NoteMigrations(next, history); err != nil || next.GetRollback().GetIrreversible() {
		return nil, cmp.Or(err, ErrIrreversible)
	}
	next.Rollback.Automatic, next.Rollback.Problems = true, failed.GetProblems()
	return next, nil
}

// couldHelp reports whether a rollback would undo something that can have caused a failure.
func couldHelp(app, restored *pb.AppService, causes []*pb.Problem) bool {
	switch {
	case blame(causes) == reason.Address:
		return !proto.Equal(addressing(app), addressing(restored))
	case blamesContainer(causes):
		return runsDifferently(app, restored)
	default:
		return differs(app, restored)
	}
}

// addressing returns the parts of an app that decide how it is reached.
func addressing(app *pb.AppService) *pb.AppService {
	return &pb.AppService{Annotations: app.GetAnnotations(), Spec: &pb.AppServiceSpec{
		Routes: app.GetSpec().GetRoutes(), Service: app.GetSpec().GetService(), Ports: app.GetSpec().GetPorts(),
	}}
}

// restore returns the app as a rollback to a revision would leave it.
func restore(app *pb.AppService, r *Revision) *pb.AppService {
	recorded := cmp.Or(r.Snapshot, app) // What was not recorded stays as it is.
	next := spec.Restore(app, &pb.AppService{
		Spec: r.GetSpec(), Annotations: recorded.GetAnnotations(), RestartTime: recorded.GetRestartTime(),
		PinnedDigest: r.Pin(),
	})
	// Another pin is another image, though the spec is the same.
	if !knownToDiffer(app.GetPinnedDigest(), next.GetPinnedDigest()) {
		secrets.Undo(app, next, recorded)
	}
	next.Rollback = &pb.Rollback{Revision: r.GetRevision(), UndoneGeneration: app.GetRolloutGeneration()}
	return next
}

// differs reports whether a rollback would undo more than a restart that brought the same bytes.
func differs(app, restored *pb.AppService) bool {
	return runsDifferently(app, restored) || !maps.Equal(app.GetAnnotations(), restored.GetAnnotations())
}

func runsDifferently(app, restored *pb.AppService) bool {
	return !proto.Equal(app.GetSpec(), restored.GetSpec()) || !spec.SameSecrets(app, restored) || knownToDiffer(runningDigest(app), restored.GetPinnedDigest())
}
