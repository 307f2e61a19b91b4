package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
)

func (t *tools) addAppTools() {
	add(t, "list_environments", reads, "List the environments that you may see, with their policy.", t.listEnvironments)
	add(t, "list_apps", reads, "List apps, with their image, state, pod counts, addresses and the reasons of their problems.", t.listApps)
	add(t, "describe_app", reads, "Return an app's spec and status.", t.describeApp)
	add(t, "get_problems", reads, "Say why an app is not ready: its state, and each problem with a hint and a crashed container's last output. It can wait for a rollout to end first.", t.getProblems)
	add(t, "list_instances", reads, "List an app's pods, with their state, restarts and last exit.", t.listInstances)
}

// onApp is the input of every tool that is about one app.
type onApp struct {
	App string `json:"app" jsonschema:"the app, as ENVIRONMENT/ID or its full name"`
}

// nameOf returns the resource name of an app that a caller has named in any way that the CLI takes.
func (t *tools) nameOf(app string) (string, error) {
	name, err := t.ParseApp(app)
	if errors.Is(err, session.ErrNoEnvironment) {
		return "", fmt.Errorf("%q does not say which environment; name the app as ENVIRONMENT/ID", spec.Clip(app))
	}
	return name.String(), err
}

// waiting is the input of a tool that can wait.
type waiting struct {
	WaitSeconds uint16 `json:"waitSeconds,omitempty" jsonschema:"first wait up to this long, and at most 50 seconds, for it to end"`
}

// timeout stays under the minute after which many clients give up on a call.
func (w waiting) timeout() *durationpb.Duration {
	return &durationpb.Duration{Seconds: int64(min(w.WaitSeconds, 50))}
}

func (t *tools) listEnvironments(ctx context.Context, input page) (string, error) {
	return fittingPage(50, func(size int32) (proto.Message, error) {
		return t.API.ListEnvironments(ctx, &pb.ListEnvironmentsRequest{PageSize: size, PageToken: input.PageToken})
	})
}

type listAppsInput struct {
	Environment string `json:"environment,omitempty" jsonschema:"only this environment; by default all"`
	Filter      string `json:"filter,omitempty" jsonschema:"a filter on labels, state and image, such as: labels.team = \"shop\" AND state != READY"`
	page
}

func (t *tools) listApps(ctx context.Context, input listAppsInput) (string, error) {
	return fittingPage(50, func(size int32) (proto.Message, error) {
		list, err := t.API.ListAppServices(ctx, &pb.ListAppServicesRequest{
			Environment: cmp.Or(input.Environment, t.Flags.Environment, names.All), Filter: input.Filter, PageSize: size, PageToken: input.PageToken,
		})
		briefs := &pb.ListAppServicesResponse{NextPageToken: list.GetNextPageToken()}
		for _, app := range list.GetAppServices() {
			briefs.AppServices = append(briefs.AppServices, brief(app))
		}
		return briefs, err
	})
}

func (t *tools) describeApp(ctx context.Context, input onApp) (string, error) {
	name, err := t.nameOf(input.App)
	if err != nil {
		return "", err
	}
	app, err := t.API.GetAppService(ctx, &pb.GetAppServiceRequest{AppServiceId: name})
	if err != nil {
		return "", err
	}
	return asJSON(spec.RedactApp(app))
}

type getProblemsInput struct {
	onApp
	waiting
}

func (t *tools) getProblems(ctx context.Context, input getProblemsInput) (string, error) {
	name, err := t.nameOf(input.App)
	if err != nil {
		return "", err
	}
	result, err := t.API.WaitAppService(ctx, &pb.WaitAppServiceRequest{AppServiceId: name, Timeout: input.timeout()})
	if err != nil {
		return "", err
	}
	app := result.GetAppService()
	if app == nil || result.GetOutcome() == pb.WaitAppServiceResponse_DELETED {
		return "", fmt.Errorf("%s does not exist", name)
	}
	reply := brief(app)
	// After a rollback the app may be well, and what went wrong is kept with the rollback.
	reply.Status.Problems, reply.Rollback = app.GetStatus().GetProblems(), app.GetRollback()
	if err := t.scrubProblems(ctx, name, slices.Concat(reply.GetStatus().GetProblems(), reply.GetRollback().GetProblems())); err != nil {
		return "", err
	}
	return asJSON(reply)
}

// appPage is the input of a list of what one app has.
type appPage struct {
	onApp
	page
}

func (t *tools) listInstances(ctx context.Context, input appPage) (string, error) {
	name, err := t.nameOf(input.App)
	if err != nil {
		return "", err
	}
	return fittingPage(50, func(size int32) (proto.Message, error) {
		return t.API.ListInstances(ctx, &pb.ListInstancesRequest{AppServiceId: name, PageSize: size, PageToken: input.PageToken})
	})
}
