package history

import (
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec/canary"
)

// classifyOrder describes a write that gives a canary an order.
func classifyOrder(app *pb.AppService, status *pb.CanaryStatus) (pb.Event_Type, string) {
	switch order := app.GetCanary().GetOrder(); {
	case order.GetAbort():
		return pb.Event_CANARY_ABORTED, fmt.Sprintf("Aborted the canary at step %d of %d.", status.GetStep(), status.GetSteps())
	case order.GetPassedSteps() > status.GetStep():
		return pb.Event_CANARY_ADVANCED, fmt.Sprintf("Advanced the canary from step %d past all %d.", status.GetStep(), status.GetSteps())
	default:
		return pb.Event_CANARY_ADVANCED, fmt.Sprintf("Advanced the canary past step %d of %d.", status.GetStep(), status.GetSteps())
	}
}

// canaryNews says how a canary has moved from one report to the next. Its failure is that of the rollout, which has its own event.
func canaryNews(before, after *pb.CanaryStatus) (_ pb.Event_Type, summary string) {
	if before.GetId() != after.GetId() {
		before = nil
	}
	step := fmt.Sprintf("step %d of %d, for %d%% of the traffic", after.GetStep(), after.GetSteps(), after.GetTargetPercent())
	switch state := after.GetState(); {
	case after == nil, state == pb.CanaryStatus_FAILED, canary.HasPassed(before):
		return 0, ""
	case canary.HasPassed(after):
		return pb.Event_CANARY_PROGRESSED, "The canary has passed, and the stable pods are being replaced."
	case state == pb.CanaryStatus_WAITING && (before.GetState() != state || before.GetStep() != after.GetStep()):
		return pb.Event_CANARY_WAITING, "The canary waits to be advanced at " + step + "."
	case before.GetStep() != after.GetStep():
		return pb.Event_CANARY_PROGRESSED, "The canary is at " + step + "."
	default:
		return 0, ""
	}
}
