package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Targets for [errors.Is] that match a [RolloutError]. One that timed out matches [context.DeadlineExceeded].
var (
	ErrRolloutFailed = errors.New("the rollout failed")
	ErrSuperseded    = errors.New("the rollout was superseded")
)

// RolloutError is a rollout that did not become ready.
type RolloutError struct {
	// Name and Generation say which rollout it was.
	Name       string
	Generation int32
	Outcome    pb.WaitAppServiceResponse_Outcome
	// Problems say why, even if the app has since been rolled back.
	Problems []*pb.Problem
	// RolledBack is set if it failed, and the app has already gone back to an
	// earlier revision. An automatic rollback may come just after the wait ends.
	RolledBack bool
}

func (e *RolloutError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s generation %d: %s", e.Name, e.Generation, e.Outcome)
	if e.RolledBack {
		text.WriteString(", and rolled back")
	}
	for _, problem := range e.Problems {
		fmt.Fprintf(&text, "; %s: %s", problem.GetReason(), problem.GetMessage())
	}
	return text.String()
}

// Is matches the error that stands for the outcome.
func (e *RolloutError) Is(target error) bool {
	return target == ErrRolloutFailed && e.Outcome == pb.WaitAppServiceResponse_FAILED ||
		target == ErrSuperseded && e.Outcome == pb.WaitAppServiceResponse_SUPERSEDED ||
		target == context.DeadlineExceeded && e.Outcome == pb.WaitAppServiceResponse_TIMEOUT
}

// ApplyAndWait applies an app and then does as [Client.WaitReady]. The app that
// it returns is nil only if the write failed. With ValidateOnly it does not wait.
func (c *Client) ApplyAndWait(ctx context.Context, request *pb.ApplyAppServiceRequest) (*pb.AppService, error) {
	app, err := c.ApplyAppService(ctx, request)
	if err != nil || request.GetValidateOnly() {
		return app, err
	}
	return c.WaitReady(ctx, app)
}

// WaitReady waits, for as long as ctx lasts, for the generation that a write
// returned. Any outcome but READY is a [RolloutError]. It returns the app as it
// was last seen, even with an error.
func (c *Client) WaitReady(ctx context.Context, written *pb.AppService) (*pb.AppService, error) {
	name, _ := names.ParseApp(written.GetName())
	request := &pb.WaitAppServiceRequest{
		Environment: name.Environment, AppServiceId: name.ID, Uid: written.GetUid(), Generation: written.GetGeneration(),
	}
	app := written
	for {
		timeout, last := nextWait(ctx)
		request.Timeout = durationpb.New(timeout)
		result, err := c.WaitAppService(ctx, request)
		if err != nil {
			return app, err
		}
		app = cmp.Or(result.GetAppService(), app)
		switch outcome := result.GetOutcome(); {
		case outcome == pb.WaitAppServiceResponse_READY:
			return app, nil
		case outcome != pb.WaitAppServiceResponse_TIMEOUT || last:
			return app, rolloutError(written, result)
		}
	}
}

// nextWait keeps each call short, so that it has a fresh token and no proxy takes it for idle.
// The last ends just before ctx does, so that its answer still brings the app's problems.
func nextWait(ctx context.Context) (timeout time.Duration, last bool) {
	const longest = 30 * time.Second
	deadline, ok := ctx.Deadline()
	left := max(time.Until(deadline), 0)
	if left -= min(left/10, time.Second); ok && left <= longest {
		return left, true
	}
	return longest, false
}

func rolloutError(written *pb.AppService, result *pb.WaitAppServiceResponse) *RolloutError {
	e := &RolloutError{Name: written.GetName(), Generation: written.GetGeneration(), Outcome: result.GetOutcome(), Problems: result.GetProblems()}
	if app := result.GetAppService(); app.GetRolloutGeneration() > e.Generation {
		e.RolledBack = e.Outcome == pb.WaitAppServiceResponse_FAILED && app.GetRollback() != nil
	} else if len(e.Problems) == 0 {
		e.Problems = app.GetStatus().GetProblems()
	}
	return e
}

// WaitAppService waits for a rollout. It first settles which app and generation
// that is, so that a retry cannot end on someone else's later write.
func (c *Client) WaitAppService(ctx context.Context, request *pb.WaitAppServiceRequest, options ...grpc.CallOption) (*pb.WaitAppServiceResponse, error) {
	if request.GetUid() == "" || request.GetGeneration() == 0 {
		app, err := c.GetAppService(ctx, &pb.GetAppServiceRequest{Environment: request.GetEnvironment(), AppServiceId: request.GetAppServiceId()})
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		request = proto.CloneOf(request)
		request.Uid, request.Generation = cmp.Or(request.GetUid(), app.GetUid()), cmp.Or(request.GetGeneration(), app.GetGeneration())
	}
	return c.AppServicesClient.WaitAppService(ctx, request, options...)
}
