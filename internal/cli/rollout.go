package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

const (
	// longestWait is the most that the server accepts in one call.
	longestWait = time.Hour
	// answerGrace lets the server's own timeout, which brings the app's state, arrive first.
	answerGrace = 5 * time.Second
)

// rollout is one generation of the app with one uid.
type rollout struct {
	app        *pb.AppService
	generation int32
}

func rolloutOf(app *pb.AppService) rollout { return rollout{app, app.GetGeneration()} }

func (r rollout) String() string {
	return fmt.Sprintf("%s generation %d", shortName(r.app), r.generation)
}

// awaitReady returns the app as it was last seen, and an error unless the
// rollout became ready before the deadline.
func (s *session) awaitReady(ctx context.Context, r rollout, deadline time.Time) (*pb.AppService, error) {
	if r.app.GetDeleteTime() != nil {
		return r.app, failure(ExitSuperseded, r.app, "%s was deleted", r)
	}
	result, err := s.awaitOutcome(ctx, r, deadline)
	if err != nil {
		return r.app, fmt.Errorf("%s: %w", r, s.explain(err))
	}
	app := cmp.Or(result.GetAppService(), r.app)
	switch outcome := result.GetOutcome(); {
	case outcome == pb.WaitAppServiceResponse_READY:
		return app, nil
	case outcome == pb.WaitAppServiceResponse_DELETED || app.GetDeleteTime() != nil:
		return app, failure(ExitSuperseded, nil, "%s was deleted", r)
	case outcome == pb.WaitAppServiceResponse_FAILED:
		return app, failure(ExitRolloutFailed, app, "%s failed", r)
	case outcome == pb.WaitAppServiceResponse_SUPERSEDED:
		return app, failure(ExitSuperseded, app, "%s was superseded by generation %d", r, app.GetGeneration())
	case outcome == pb.WaitAppServiceResponse_TIMEOUT:
		return app, failure(ExitTimedOut, app, "timed out waiting for %s; its rollout goes on", r)
	default:
		return app, failure(ExitError, app, "%s did not become ready: %s", r, outcome)
	}
}

// awaitOutcome waits until the deadline, in as many calls as that takes.
func (s *session) awaitOutcome(ctx context.Context, r rollout, deadline time.Time) (*pb.WaitAppServiceResponse, error) {
	// A retried call starts its timeout over, so the deadline is kept here too.
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(answerGrace))
	defer cancel()
	name, _ := names.ParseApp(r.app.GetName())
	for {
		left := max(time.Until(deadline), 0)
		result, err := s.api.WaitAppService(ctx, &pb.WaitAppServiceRequest{
			Environment:  name.Environment,
			AppServiceId: name.ID,
			Uid:          r.app.GetUid(),
			Generation:   r.generation,
			Timeout:      durationpb.New(min(left, longestWait)),
		})
		if err != nil && time.Since(deadline) >= answerGrace {
			return nil, failure(ExitTimedOut, nil, "timed out with no answer from the server")
		}
		if result.GetOutcome() != pb.WaitAppServiceResponse_TIMEOUT || left <= longestWait {
			return result, err
		}
	}
}

// failure is the error for a wait that ended badly, with the state of app if there is one.
func failure(code ExitCode, app *pb.AppService, format string, args ...any) error {
	lines := append([]string{fmt.Sprintf(format, args...)}, stateLines(app)...)
	return exitError{code, errors.New(strings.Join(lines, "\n"))}
}
