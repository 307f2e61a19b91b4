// Package apps has the commands that change and inspect apps.
package apps

import (
	"context"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/instances"
	"berth.dev/berth/cmd/berth/internal/cli/releases"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/internal/names"
)

// WriteCommands returns the commands that change an app.
func WriteCommands(s *session.Session) []*cobra.Command {
	return []*cobra.Command{
		deployCommand(s), scaleCommand(s), restartCommand(s), pauseCommand(s), resumeCommand(s),
		rollbackCommand(s), promoteCommand(s), canaryCommand(s), deleteCommand(s), undeleteCommand(s), releases.Command(s),
	}
}

// ReadCommands returns the commands that look at apps and into their pods.
func ReadCommands(s *session.Session) []*cobra.Command {
	return append([]*cobra.Command{
		listCommand(s), getCommand(s), describeCommand(s), historyCommand(s), eventsCommand(s), watchCommand(s), waitCommand(s),
	}, instances.Commands(s)...)
}

// onApp completes a command whose first argument names an app. run is called once that is resolved and the server is there.
func onApp(s *session.Session, command *cobra.Command, run func(ctx context.Context, name names.App) error) *cobra.Command {
	if command.Args == nil {
		command.Args = session.Arguments
	}
	command.ValidArgsFunction = session.FirstArgument(s.CompleteApps)
	command.RunE = func(command *cobra.Command, args []string) error {
		name, err := s.App(command.Context(), args[0])
		if err != nil {
			return err
		}
		return run(command.Context(), name)
	}
	return command
}
