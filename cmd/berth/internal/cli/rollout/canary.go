package rollout

import (
	"context"
	"time"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/canary"
)

// MovesByItself reports whether an app's canary is sure to end with no one's help, as its steps all have a deadline.
func MovesByItself(app *pb.AppService) bool {
	status := app.GetStatus()
	isHeld := spec.HasProblem(status.GetProblems(), reason.DependencyNotReady)
	return status.GetState() == pb.AppServiceStatus_PROGRESSING && status.GetCanary() != nil && !isHeld &&
		status.GetCanary().GetState() != pb.CanaryStatus_WAITING && status.GetReplicas().GetDesired() > 0
}

// AwaitAborted waits until the canary of an app that has just been aborted has no traffic, and returns the app as it was last seen.
func AwaitAborted(ctx context.Context, s *session.Session, app *pb.AppService, timeout time.Duration) (*pb.AppService, error) {
	name, id := view.NameOf(app), app.GetCanary().GetOrder().GetId()
	short := view.ShortName(app.GetName())
	if app.GetPaused() {
		return app, failure(exit.Error, nil, "%s is paused, so its canary keeps its traffic until berth resume", short)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout+answerGrace)
	defer cancel()
	aborted := app
	for event, err := range s.API.Watch(ctx, &pb.WatchAppServicesRequest{Environment: name.Environment, AppService: name.ID}) {
		if err != nil && ctx.Err() == nil {
			return app, err
		}
		if event.GetAppService() == nil {
			continue
		}
		app = event.GetAppService()
		status, rollout := app.GetStatus(), app.GetRolloutGeneration()
		isAboutAborted := rollout == aborted.GetRolloutGeneration() || status.GetObservedGeneration() < rollout
		switch c := status.GetCanary(); {
		case c.GetId() == id && canary.HasPassed(c), c == nil && isAboutAborted:
			return app, failure(exit.Error, nil, "the canary of %s passed its last step before the abort arrived, so Berth rolls the app back if it can; berth events shows how that goes", short)
		case c.GetId() != id, c.GetState() == pb.CanaryStatus_FAILED && c.GetPercent() == 0, event.GetType() == pb.WatchAppServicesResponse_DELETED:
			s.Print.Notef("%s: the stable pods have all the traffic", short)
			return app, nil
		}
	}
	return app, failure(exit.TimedOut, stateLines(app), "timed out waiting for the cluster to take back the canary of %s; the abort still counts, and rolls the app back if it arrives after the last step", short)
}
