package apps

import (
	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
)

const noLogs = `Berth serves no container logs.
berth describe NAME shows an app's problems, with the last words of a container that crashed.
For the logs, run kubectl logs -n NAMESPACE deployment/ID; berth environment get shows the namespace.`

// logsCommand answers those who try it, whom cobra would send to login.
func logsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logs", Aliases: []string{"log"}, Long: noLogs, Hidden: true, DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error { return exit.Usagef("%s", noLogs) },
	}
}
