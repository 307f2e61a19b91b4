// Package canary has the server's rules about canaries: which one an app has, and what :advance and :abort ask of it. It is pure.
package canary

import (
	"cmp"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// Follow gives an app that has been admitted what its canary needs beyond the spec. stored is nil for a new app.
//
// The environment's default is copied at a deploy, and not looked up later. Otherwise a change
// of policy would begin every canary under way again, and bring back every one that has failed.
func Follow(stored, next *pb.AppService, policy *pb.Policy) error {
	if next.GetRolloutGeneration() == stored.GetRolloutGeneration() {
		return nil
	}
	control, status := cmp.Or(proto.CloneOf(stored.GetCanary()), new(pb.CanaryControl)), stored.GetStatus().GetCanary()
	if control.GetOrder().GetId() != status.GetId() {
		control.Order = nil
	}
	control.AbortedGeneration = 0
	isDeploy := stored == nil || next.GetPromotion() != nil || !spec.SameButScale(stored.GetSpec(), next.GetSpec())
	hasFailed := isSeen(stored) && status.GetState() == pb.CanaryStatus_FAILED
	triesAgain := hasFailed && !control.GetOrder().GetAbort() && !proto.Equal(stored.GetRestartTime(), next.GetRestartTime())
	switch own := next.GetSpec().GetRollout().GetCanary(); {
	case next.GetRollback() != nil:
		control.Skip = own != nil || control.GetDefaults() != nil
	case isDeploy || triesAgain:
		if control.Skip, control.Defaults = false, nil; isOn(policy.GetCanary()) && spec.CanRunTwoVersions(next.GetSpec()) {
			control.Defaults = policy.GetCanary()
		}
		if isOn(own) && len(own.GetSteps())+len(control.GetDefaults().GetSteps()) == 0 {
			return spec.Invalid("spec.rollout.canary.steps", "is required, as the environment's policy.canary has none; add one such as {\"percent\": 10}")
		}
	}
	if next.Canary = control; proto.Size(control) == 0 {
		next.Canary = nil
	}
	return nil
}

func isOn(canary *pb.Canary) bool {
	return canary != nil && (canary.Enabled == nil || canary.GetEnabled())
}

// ExtraPods returns the most pods that an app's canary runs beside this many stable ones.
func ExtraPods(app *pb.AppService, stable int32) int32 {
	own := cmp.Or(app.GetSpec().GetRollout().GetCanary(), new(pb.Canary))
	steps := own.GetSteps()
	if len(steps) == 0 {
		steps = app.GetCanary().GetDefaults().GetSteps()
	}
	if len(steps) == 0 || !isOn(own) || !spec.CanRunTwoVersions(app.GetSpec()) {
		return 0
	}
	// A ratio of pods takes more of them than a Gateway's weights do, and an environment's routing can change.
	percent := int64(min(steps[len(steps)-1].GetPercent(), 50))
	return int32((int64(stable)*percent + 99 - percent) / (100 - percent))
}

// ErrWrongState is wrapped by the refusal of an order that no canary could follow.
var ErrWrongState = errors.New("has no canary that can take this order")

// Advance returns the app with an order to end its canary's present step, or all of them.
// The order names the step, so one that is sent twice before the cluster answers skips no other.
func Advance(app *pb.AppService, step int32, all bool) (*pb.AppService, error) {
	next, status, err := withOrder(app)
	switch {
	case err != nil:
		return nil, err
	case next.GetCanary().GetOrder().GetAbort():
		return nil, refuse(app, "it has been aborted")
	case step != 0 && step != status.GetStep():
		return nil, refuse(app, fmt.Sprintf("the request names step %d, and it is at step %d", step, status.GetStep()))
	}
	passed := status.GetStep()
	if all {
		passed = status.GetSteps()
	}
	next.Canary.Order.PassedSteps = max(passed, next.GetCanary().GetOrder().GetPassedSteps())
	return next, nil
}

// Abort returns the app with an order to fail its canary, or that very app if it has had that order.
func Abort(app *pb.AppService) (*pb.AppService, error) {
	order, status := app.GetCanary().GetOrder(), app.GetStatus().GetCanary()
	// An abort that came too late counts only within the rollout in which it was given.
	counts := !HasPassed(status) || app.GetCanary().GetAbortedGeneration() == app.GetRolloutGeneration()
	if order.GetAbort() && order.GetId() == status.GetId() && isSeen(app) && counts {
		return app, nil
	}
	next, _, err := withOrder(app)
	if err != nil {
		return nil, err
	}
	next.Canary.Order.Abort, next.Canary.AbortedGeneration = true, app.GetRolloutGeneration()
	return next, nil
}

// withOrder returns a copy of the app whose order is about its present canary.
func withOrder(app *pb.AppService) (*pb.AppService, *pb.CanaryStatus, error) {
	status := app.GetStatus().GetCanary()
	switch {
	case !isSeen(app):
		return nil, nil, refuse(app, "its cluster has not yet reported on the latest change; try again in a moment, or roll back")
	case status == nil:
		return nil, nil, refuse(app, "none is under way")
	case status.GetState() == pb.CanaryStatus_FAILED:
		return nil, nil, refuse(app, "it has failed; deploy a fix, or roll back")
	case HasPassed(status):
		return nil, nil, refuse(app, "it has passed its last step, so only a rollback can undo it")
	}
	next := proto.CloneOf(app)
	if next.Canary = cmp.Or(next.GetCanary(), new(pb.CanaryControl)); next.GetCanary().GetOrder().GetId() != status.GetId() {
		next.Canary.Order, next.Canary.AbortedGeneration = &pb.CanaryOrder{Id: status.GetId()}, 0
	}
	return next, status, nil
}

// HasPassed reports whether a canary is past its last step.
func HasPassed(status *pb.CanaryStatus) bool {
	return status.GetState() == pb.CanaryStatus_PROMOTING || status.GetState() == pb.CanaryStatus_FINISHING
}

func isSeen(app *pb.AppService) bool {
	return app.GetStatus().GetObservedGeneration() >= app.GetRolloutGeneration()
}

func refuse(app *pb.AppService, why string) error {
	return fmt.Errorf("%s %w: %s", app.GetName(), ErrWrongState, why)
}
