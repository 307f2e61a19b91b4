// Package files has the commands that go between files and the server.
package files

import (
	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/session"
)

// Commands returns this package's commands.
func Commands(s *session.Session) []*cobra.Command {
	return []*cobra.Command{applyCommand(s), diffCommand(s), exportCommand(s)}
}
