package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/cli/output"
)

type waitOptions struct {
	generation int32
	timeout    time.Duration
}

func newWaitCommand(s *session) *cobra.Command {
	var options waitOptions
	command := &cobra.Command{
		Use:     "wait NAME",
		Short:   "Wait until an app's rollout is ready or has failed",
		Long:    "Wait until an app's rollout is ready or has failed.\n\n" + exitCodeHelp,
		Example: "  berth wait web -e dev --timeout 2m",
		Args:    oneName,
		RunE:    func(command *cobra.Command, args []string) error { return s.wait(command.Context(), args[0], options) },
	}
	command.Flags().Int32Var(&options.generation, "generation", 0, "the generation to wait for (default: the present one)")
	addTimeoutFlag(command, &options.timeout)
	return command
}

func (s *session) wait(ctx context.Context, argument string, options waitOptions) error {
	name, err := s.connectFor(ctx, argument)
	if err != nil {
		return err
	}
	// Left to the server, uid and generation would be chosen anew on each retry,
	// and the wait could succeed on someone else's rollout.
	app, err := s.api.GetAppService(ctx, getRequest(name))
	if err != nil {
		return err
	}
	awaited := rollout{app: app, generation: cmp.Or(options.generation, app.GetGeneration())}
	latest, err := s.awaitReady(ctx, awaited, time.Now().Add(options.timeout))
	if err == nil {
		s.print.Notef("%s is ready", awaited)
	}
	return errors.Join(err, output.One(&s.print, latest, nil))
}
