// Package rollout waits for rollouts, and shows how they are going.
package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

const (
	// longestWait keeps each call short, so that it has a fresh token and no proxy takes it for idle.
	longestWait = 30 * time.Second
	// answerGrace lets the server's own timeout, which brings the app's state, arrive first.
	answerGrace = 5 * time.Second
	// waitsAtOnce spares the server a call for each app of a large set.
	waitsAtOnce = 32
)

// Rollout is one generation of the app with one uid.
type Rollout struct {
	App        *pb.AppService
	Generation int32
}

// Of returns the rollouts of the apps as writes returned them.
func Of(apps ...*pb.AppService) []Rollout {
	rollouts := make([]Rollout, len(apps))
	for i, app := range apps {
		rollouts[i] = Rollout{app, app.GetGeneration()}
	}
	return rollouts
}

func (r Rollout) String() string {
	return fmt.Sprintf("%s generation %d", view.ShortName(r.App.GetName()), r.Generation)
}

// Await shows the rollouts until each has ended. It returns their apps as they
// were last seen, and an error unless all became ready in time.
func Await(ctx context.Context, s *session.Session, rollouts []Rollout, timeout time.Duration) ([]*pb.AppService, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	deadline := time.Now().Add(timeout)
	display := startDisplay(ctx, s, rollouts)
	apps, errs := make([]*pb.AppService, len(rollouts)), make([]error, len(rollouts))
	var waits errgroup.Group
	waits.SetLimit(waitsAtOnce)
	for i, r := range rollouts {
		waits.Go(func() error {
			apps[i], errs[i] = r.awaitReady(ctx, s, deadline)
			display.end(r, apps[i], errs[i] == nil)
			return nil
		})
	}
	_ = waits.Wait()
	display.stop()
	if ctx.Err() != nil {
		return apps, exit.With(exit.Interrupted, errors.New("stopped waiting; the rollout goes on, and berth wait follows it again"))
	}
	return apps, exit.Join(errs...)
}

// AwaitGone waits until the cluster has confirmed an app's delete.
func AwaitGone(ctx context.Context, s *session.Session, app *pb.AppService, timeout time.Duration) error {
	result, err := Of(app)[0].awaitOutcome(ctx, s, time.Now().Add(timeout))
	if err != nil {
		return s.Explain(err)
	}
	name := view.ShortName(app.GetName())
	if result.GetOutcome() != pb.WaitAppServiceResponse_DELETED {
		return failure(exit.TimedOut, stateLines(result.GetAppService()), "timed out waiting for the cluster to remove %s; the delete goes on", name)
	}
	s.Print.Notef("%s is gone", name)
	return nil
}

func (r Rollout) awaitReady(ctx context.Context, s *session.Session, deadline time.Time) (*pb.AppService, error) {
	if r.App.GetDeleteTime() != nil {
		return r.App, failure(exit.Superseded, stateLines(r.App), "%s was deleted", r)
	}
	result, err := r.awaitOutcome(ctx, s, deadline)
	// A canary's steps can well take longer than the default timeout, and a pipeline must not fail for that.
	for !s.HasTimeout && result.GetOutcome() == pb.WaitAppServiceResponse_TIMEOUT && MovesByItself(result.GetAppService()) {
		result, err = r.awaitOutcome(ctx, s, time.Now().Add(longestWait))
	}
	if err != nil {
		return r.App, fmt.Errorf("%s: %w", r, s.Explain(err))
	}
	app := cmp.Or(result.GetAppService(), r.App)
	return app, r.judge(result, app)
}

// awaitOutcome waits until the deadline, in as many calls as that takes.
func (r Rollout) awaitOutcome(ctx context.Context, s *session.Session, deadline time.Time) (*pb.WaitAppServiceResponse, error) {
	// A retried call starts its timeout over, so the deadline is kept here too.
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(deadline), 0)+answerGrace)
	defer cancel()
	name := view.NameOf(r.App)
	for {
		left := max(time.Until(deadline), 0)
		result, err := s.API.WaitAppService(ctx, &pb.WaitAppServiceRequest{
			Environment:  name.Environment,
			AppServiceId: name.ID,
			Uid:          r.App.GetUid(),
			Generation:   r.Generation,
			Timeout:      durationpb.New(min(left, longestWait)),
		})
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, failure(exit.TimedOut, nil, "timed out with no answer from the server")
		}
		if result.GetOutcome() != pb.WaitAppServiceResponse_TIMEOUT || left <= longestWait {
			return result, err
		}
	}
}
