package lifecycle

import (
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
)

// WaitOutcome judges a generation by the app's present state. That state always
// describes the present generation, so an older one's readiness cannot count.
func WaitOutcome(app *pb.AppService, generation int32) (outcome pb.WaitAppServiceResponse_Outcome, over bool) {
	switch state := app.GetStatus().GetState(); {
	case state == pb.AppServiceStatus_DELETING:
		return 0, false
	case generation < app.GetRolloutGeneration():
		return pb.WaitAppServiceResponse_SUPERSEDED, true
	case state == pb.AppServiceStatus_READY:
		return pb.WaitAppServiceResponse_READY, true
	case state == pb.AppServiceStatus_FAILED:
		return pb.WaitAppServiceResponse_FAILED, true
	case app.GetPaused() || slices.ContainsFunc(app.GetStatus().GetProblems(), hasReason(reason.HandsOff)):
		return pb.WaitAppServiceResponse_PAUSED, true
	default:
		return 0, false
	}
}

// IsRollingOut reports whether an app's rollout has not ended, so that another would supersede it.
func IsRollingOut(app *pb.AppService) bool {
	return app.GetStatus().GetReadyGeneration() < app.GetRolloutGeneration() && app.GetStatus().GetState() != pb.AppServiceStatus_FAILED
}

// UndoesFailure reports whether next, the first kept rollout after a generation,
// rolled that back because it had failed. It is then FAILED, and not SUPERSEDED.
func UndoesFailure(next *Revision, generation int32) bool {
	// If revisions are missing in between, next undid some later rollout.
	return next != nil && len(next.GetRollback().GetProblems()) > 0 && next.GetRollback().GetUndoneGeneration() <= generation
}

func hasReason(name reason.Reason) func(*pb.Problem) bool {
	return func(problem *pb.Problem) bool { return problem.GetReason() == name }
}
