package lifecycle

import (
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec/canary"
)

// MissedAbort reports whether the next report shows that a canary passed its last step while an order to abort it was on its way.
func MissedAbort(app *pb.AppService, before, after *pb.AppServiceStatus) bool {
	order, was, is := app.GetCanary().GetOrder(), before.GetCanary(), after.GetCanary()
	switch rollout := app.GetRolloutGeneration(); {
	case !order.GetAbort(), was.GetId() != order.GetId(), was.GetState() == pb.CanaryStatus_FAILED, canary.HasPassed(was):
		return false
	case is != nil:
		return is.GetId() == order.GetId() && canary.HasPassed(is)
	default:
		// A cluster that was cut off may have finished the rollout before it reports again.
		return before.GetObservedGeneration() >= rollout && after.GetReadyGeneration() >= rollout
	}
}

// undoAborted returns the app after the rollback that stands in for an abort which came too late.
func undoAborted(app *pb.AppService, history History) (*pb.AppService, error) {
	target, err := RollbackTarget(app, history)
	if err != nil {
		return nil, err
	}
	return automatically(restore(app, target), history, []*pb.Problem{{
		Reason: reason.CanaryFailed, Message: "The canary was aborted, but passed its last step before the order reached the cluster.",
	}})
}
