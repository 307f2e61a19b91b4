package account

import (
	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/internal/version"
)

type versions struct {
	Client string `json:"client"`
	Server string `json:"server,omitempty"`
}

// VersionCommand returns berth version. It succeeds with no server, as scripts run it to see that berth is there.
func VersionCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Show the versions of this command and of the server", Args: session.Arguments}
	clientOnly := command.Flags().Bool("client", false, "do not ask the server")
	command.RunE = func(command *cobra.Command, _ []string) error {
		found := versions{Client: version.String()}
		if !*clientOnly {
			options, err := s.Greet(command.Context())
			if found.Server = options.GetServerVersion(); err != nil {
				defer s.Print.Error(s.Explain(err))
			}
		}
		if s.Print.Format != output.Table {
			return output.Value(s.Print, found)
		}
		s.Print.Fields(output.Titled("Client", found.Client), output.Titled("Server", found.Server))
		return nil
	}
	return command
}
