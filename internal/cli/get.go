package cli

import (
	"context"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/cli/output"
)

func newGetCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:     "get NAME",
		Short:   "Show an app",
		Long:    "Show an app. What -o yaml or -o json prints can be given to apply as it is.",
		Example: "  berth get web -e dev\n  berth get environments/dev/appServices/web -o yaml",
		Args:    oneName,
		RunE:    func(command *cobra.Command, args []string) error { return s.get(command.Context(), args[0]) },
	}
}

func (s *session) get(ctx context.Context, argument string) error {
	name, err := s.connectFor(ctx, argument)
	if err != nil {
		return err
	}
	app, err := s.api.GetAppService(ctx, getRequest(name))
	if err != nil {
		return err
	}
	if err := output.One(&s.print, app, appColumns); err != nil {
		return err
	}
	for _, line := range problemLines(app) {
		s.print.Notef("%s", line)
	}
	return nil
}
