package lifecycle

import (
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec/canary"
)

// failAsAborted makes an abort count that reached the cluster after the canary's last step.
func failAsAborted(app *pb.AppService, report *pb.AppServiceStatus, now time.Time) {
	const message = "The canary was aborted, but passed its last step before the order reached the cluster."
	report.State, report.FailedProbation = pb.AppServiceStatus_FAILED, false
	report.Problems = append(report.GetProblems(), &pb.Problem{
		Reason: reason.CanaryFailed, Message: message, Hint: "Berth rolls the app back. If it cannot, the app's events say why.",
	})
	report.Conditions = []*pb.Condition{
		condition(app, "Ready", "False", "CanaryFailed", message, now), condition(app, "Stalled", "True", "CanaryFailed", message, now),
	}
}

// missedAbort reports whether the present rollout has gone past a canary that was aborted.
func missedAbort(app *pb.AppService, report *pb.AppServiceStatus) bool {
	aborted, rollout := app.GetCanary().GetAbortedGeneration(), app.GetRolloutGeneration()
	switch {
	case aborted == 0, aborted != rollout, report.GetObservedGeneration() < rollout, app.GetDeleteTime() != nil:
		return false
	case report.GetCanary() != nil:
		return canary.HasPassed(report.GetCanary())
	default:
		// A cluster that was cut off may have ended the rollout before it reports again.
		return report.GetReadyGeneration() >= rollout || hasFailed(report)
	}
}
