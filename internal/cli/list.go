package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/cli/output"
	"berth.dev/berth/internal/names"
)

type listOptions struct {
	filter          string
	allEnvironments bool
}

func newListCommand(s *session) *cobra.Command {
	var options listOptions
	command := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List apps",
		Example: "  berth list -e dev\n  berth list -A --filter 'labels.team = \"shop\" AND state != READY'",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return s.list(command.Context(), options) },
	}
	command.Flags().StringVar(&options.filter, "filter", "", "show only apps whose labels, state and image match this `expression`")
	command.Flags().BoolVarP(&options.allEnvironments, "all-environments", "A", false, "list every environment, whatever -e says")
	return command
}

func (s *session) list(ctx context.Context, options listOptions) error {
	request := &pb.ListAppServicesRequest{Environment: s.environment, Filter: options.filter, PageSize: 500}
	columns := appColumns
	if options.allEnvironments || s.environment == names.All {
		request.Environment = names.All
		columns = slices.Concat(environmentColumn, appColumns)
	}
	if request.GetEnvironment() == "" {
		return s.askForEnvironment(ctx)
	}
	if err := s.connect(ctx); err != nil {
		return err
	}
	var apps []*pb.AppService
	for app, err := range s.api.Apps(ctx, request) {
		if err != nil {
			return err
		}
		apps = append(apps, app)
	}
	if len(apps) == 0 {
		s.print.Notef("No apps found.")
	}
	return output.List(&s.print, apps, columns)
}
