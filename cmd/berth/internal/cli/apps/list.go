package apps

import (
	"context"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// selection holds the flags that choose apps.
type selection struct {
	filter string
	all    bool
}

func (o *selection) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&o.filter, "filter", "", "show only apps whose id, labels, state, image and runningImage match this `expression`")
	session.AddAllFlag(command, &o.all)
}

func listCommand(s *session.Session) *cobra.Command {
	var options selection
	command := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List apps",
		Example: "  berth list -e dev\n  berth list -A --filter 'labels.team = \"shop\" AND state != READY'\n  berth list -A --filter 'runningImage = \"nginx:1.25\"'",
		Args:    session.Arguments,
		RunE:    func(command *cobra.Command, _ []string) error { return list(command.Context(), s, options) },
	}
	options.addFlags(command)
	return command
}

func list(ctx context.Context, s *session.Session, options selection) error {
	environment, err := s.Environment(ctx, options.all)
	if err != nil {
		return err
	}
	request := &pb.ListAppServicesRequest{Environment: environment, Filter: options.filter, PageSize: session.PageSize}
	return session.ShowList(s, "apps", s.API.Apps(ctx, request), 0, view.AppColumns(environment))
}

// scope resolves an optional NAME argument. Without one, the id is empty.
func scope(ctx context.Context, s *session.Session, args []string, all bool) (name names.App, err error) {
	switch {
	case len(args) == 0:
		name.Environment, err = s.Environment(ctx, all)
		return name, err
	case all:
		return name, exit.Usagef("give an app's name or -A, not both")
	default:
		return s.App(ctx, args[0])
	}
}
