package rollout

import (
	"errors"
	"fmt"
	"strings"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

// judge returns the error for how a wait ended, or nil if that was well.
func (r Rollout) judge(result *pb.WaitAppServiceResponse, app *pb.AppService) error {
	switch outcome := result.GetOutcome(); {
	case outcome == pb.WaitAppServiceResponse_READY:
		return nil
	case outcome == pb.WaitAppServiceResponse_DELETED || app.GetDeleteTime() != nil:
		return failure(exit.Superseded, nil, "%s was deleted", r)
	case outcome == pb.WaitAppServiceResponse_FAILED && app.GetRolloutGeneration() > r.Generation:
		// The app's state is about a later generation by now.
		return failure(exit.RolloutFailed, view.Problems(result.GetProblems()), "%s failed%s", r, r.aftermath(app))
	case outcome == pb.WaitAppServiceResponse_FAILED && app.GetSpec().GetRollout().GetAutoRollback():
		return failure(exit.RolloutFailed, stateLines(app), "%s failed; rollout.autoRollback is set, and berth describe shows what came of that", r)
	case outcome == pb.WaitAppServiceResponse_FAILED:
		return failure(exit.RolloutFailed, stateLines(app), "%s failed", r)
	case outcome == pb.WaitAppServiceResponse_SUPERSEDED:
		return failure(exit.Superseded, stateLines(app), "%s was superseded by generation %d", r, app.GetGeneration())
	case outcome == pb.WaitAppServiceResponse_TIMEOUT:
		return failure(exit.TimedOut, stateLines(app), "timed out waiting for %s; its rollout goes on", r)
	case outcome == pb.WaitAppServiceResponse_PAUSED:
		return failure(exit.Error, stateLines(app), "%s is stored, and rolls out once the app is no longer paused", r)
	default:
		return failure(exit.Error, stateLines(app), "%s did not become ready: %s", r, outcome)
	}
}

// aftermath says what took the place of a failed rollout.
func (r Rollout) aftermath(app *pb.AppService) string {
	// A generation that changed only the scale belongs to the rollout before it.
	if rollback := app.GetRollback(); rollback != nil && rollback.GetUndoneGeneration() <= r.Generation {
		return fmt.Sprintf(", and was rolled back to revision %d", rollback.GetRevision())
	}
	return fmt.Sprintf(", and the app has gone on to generation %d", app.GetGeneration())
}

// stateLines says how an app is doing, and what keeps it from being ready.
func stateLines(app *pb.AppService) []string {
	if app == nil {
		return nil
	}
	lines := []string{"  state: " + view.Health(app)}
	if canary := view.Canary(app); canary != "" {
		lines = append(lines, output.Line("  "+canary))
	}
	return append(lines, view.Problems(app.GetStatus().GetProblems())...)
}

func failure(code exit.Code, details []string, format string, args ...any) error {
	lines := append([]string{output.Line(fmt.Sprintf(format, args...))}, details...)
	return exit.With(code, errors.New(strings.Join(lines, "\n")))
}
