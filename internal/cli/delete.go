package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/cli/output"
)

type deleteOptions struct {
	allowMissing bool
	wait         bool
	timeout      time.Duration
}

func newDeleteCommand(s *session) *cobra.Command {
	var options deleteOptions
	command := &cobra.Command{
		Use:     "delete NAME",
		Short:   "Delete an app",
		Long:    "Delete an app. It stays DELETING, and its name taken, until its cluster confirms.",
		Example: "  berth delete web -e dev --wait",
		Args:    oneName,
		RunE: func(command *cobra.Command, args []string) error {
			return s.delete(command.Context(), args[0], options)
		},
	}
	command.Flags().BoolVar(&options.allowMissing, "allow-missing", false, "succeed if there is no such app")
	command.Flags().BoolVar(&options.wait, "wait", false, "wait until the cluster confirms")
	addTimeoutFlag(command, &options.timeout)
	return command
}

func (s *session) delete(ctx context.Context, argument string, options deleteOptions) error {
	name, err := s.connectFor(ctx, argument)
	if err != nil {
		return err
	}
	app, err := s.api.DeleteAppService(ctx, &pb.DeleteAppServiceRequest{
		Environment: name.Environment, AppServiceId: name.ID, AllowMissing: options.allowMissing,
	})
	if err != nil {
		return err
	}
	if app.GetUid() == "" {
		s.print.Notef("%s/%s does not exist", name.Environment, name.ID)
		return nil
	}
	s.print.Notef("%s is being deleted", shortName(app))
	if options.wait {
		err = s.awaitGone(ctx, app, time.Now().Add(options.timeout))
	}
	return errors.Join(err, output.One(&s.print, app, nil))
}

func (s *session) awaitGone(ctx context.Context, app *pb.AppService, deadline time.Time) error {
	result, err := s.awaitOutcome(ctx, rolloutOf(app), deadline)
	if err != nil {
		return s.explain(err)
	}
	if result.GetOutcome() != pb.WaitAppServiceResponse_DELETED {
		return failure(ExitTimedOut, result.GetAppService(), "timed out waiting for the cluster to remove %s; the delete goes on", shortName(app))
	}
	s.print.Notef("%s is gone", shortName(app))
	return nil
}
