package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
)

var errNoEnvironment = errors.New("no environment given; add -e ENVIRONMENT or set BERTH_ENVIRONMENT")

// parseAppName reads an app's id or its full resource name. environment is the
// one that the user chose, if any.
func parseAppName(text, environment string) (names.App, error) {
	name, full := names.ParseApp(text)
	switch {
	case full && environment != "" && name.Environment != environment:
		return name, fmt.Errorf("%q is in environment %q, but -e or BERTH_ENVIRONMENT says %q; make them agree, or give only the id",
			spec.Clip(text), spec.Clip(name.Environment), environment)
	case !full && strings.Contains(text, "/"):
		return name, fmt.Errorf("%q is neither an id nor of the form environments/ENVIRONMENT/appServices/ID", spec.Clip(text))
	case !full && environment == "":
		return name, errNoEnvironment
	case !full:
		name = names.App{Environment: environment, ID: text}
	}
	if violations, ok := errors.AsType[spec.Violations](spec.Validate(getRequest(name))); ok {
		if violations[0].Field == "environment" {
			return name, fmt.Errorf("the environment %q %s", spec.Clip(name.Environment), violations[0].Description)
		}
		return name, fmt.Errorf("the id %q %s", spec.Clip(name.ID), violations[0].Description)
	}
	return name, nil
}

// connectFor resolves a NAME argument and connects to the server.
func (s *session) connectFor(ctx context.Context, argument string) (names.App, error) {
	name, err := parseAppName(argument, s.environment)
	if errors.Is(err, errNoEnvironment) {
		return name, s.askForEnvironment(ctx)
	}
	if err != nil {
		return name, exitError{ExitUsage, err}
	}
	return name, s.connect(ctx)
}

// askForEnvironment returns the error for a command that lacks an environment,
// with those that the user could choose.
func (s *session) askForEnvironment(ctx context.Context) error {
	const shown = 30
	var page *pb.ListEnvironmentsResponse
	err := s.connect(ctx)
	if err == nil {
		page, err = s.api.ListEnvironments(ctx, &pb.ListEnvironmentsRequest{PageSize: shown})
	}
	if err != nil {
		return usagef("%w\nThe environments could not be listed: %w", errNoEnvironment, s.explain(err))
	}
	var ids []string
	for _, environment := range page.GetEnvironments() {
		ids = append(ids, names.ID(environment.GetName()))
	}
	if len(ids) == 0 {
		return usagef("%w\nThe server has no environments yet", errNoEnvironment)
	}
	if page.GetNextPageToken() != "" {
		ids = append(ids, "and more")
	}
	return usagef("%w\nEnvironments: %s", errNoEnvironment, strings.Join(ids, ", "))
}

func getRequest(name names.App) *pb.GetAppServiceRequest {
	return &pb.GetAppServiceRequest{Environment: name.Environment, AppServiceId: name.ID}
}

// shortName is how messages refer to an app: "dev/web".
func shortName(app *pb.AppService) string {
	name, _ := names.ParseApp(app.GetName())
	return name.Environment + "/" + name.ID
}
