// Package account has the commands about who the user is, and on which server.
package account

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/config"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

// Commands returns this package's commands.
func Commands(s *session.Session) []*cobra.Command {
	return []*cobra.Command{loginCommand(s), logoutCommand(s), whoamiCommand(s), contextCommand(s)}
}

func whoamiCommand(s *session.Session) *cobra.Command {
	return &cobra.Command{
		Use: "whoami", Short: "Show who you are to the server, and what you may do", Args: session.Arguments,
		RunE: func(command *cobra.Command, _ []string) error { return whoami(command.Context(), s) },
	}
}

func whoami(ctx context.Context, s *session.Session) error {
	target, err := s.Target()
	if err != nil {
		return err
	}
	caller, err := getCaller(ctx, s)
	if err != nil {
		return err
	}
	if s.Print.Format != output.Table {
		return output.One(s.Print, caller, nil)
	}
	grants := view.Grants(caller.GetGrants())
	if len(grants) == 0 {
		grants = []string{"none"}
	}
	s.Print.Fields(
		output.Titled("Actor", caller.GetActor()),
		output.Titled("Grants", grants...),
		output.Titled("Expires", view.Relative(caller.GetExpireTime())),
		output.Titled("Server", target.Server),
		output.Titled("Context", target.Name),
		output.Titled("Environment", target.Environment),
	)
	return nil
}

func getCaller(ctx context.Context, s *session.Session) (*pb.Caller, error) {
	if err := s.Connect(ctx); err != nil {
		return nil, err
	}
	return s.API.GetCaller(ctx, new(pb.GetCallerRequest))
}

func logoutCommand(s *session.Session) *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "Forget the context's token",
		Long:  "Forget the context's token. A copy of it works until it expires or is revoked.",
		Args:  session.Arguments,
		RunE:  func(command *cobra.Command, _ []string) error { return logout(command.Context(), s) },
	}
}

func logout(ctx context.Context, s *session.Session) error {
	target, err := s.Target()
	if err != nil {
		return err
	}
	if target.Name == "" {
		return fmt.Errorf("no context is for %s, so there is nothing to forget", target.Server)
	}
	err = s.Flags.Config.Update(ctx, func(stored *config.Config) error {
		if saved, ok := stored.Contexts[target.Name]; ok {
			saved.Login = nil
			stored.Contexts[target.Name] = saved
		}
		return nil
	})
	if err == nil {
		s.Print.Notef("Signed out of context %q", target.Name)
	}
	return err
}
