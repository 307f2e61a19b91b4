// Package files has the commands that go between files and the server.
package files

import (
	"fmt"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/session"
)

// Commands returns this package's commands.
func Commands(s *session.Session) []*cobra.Command {
	return []*cobra.Command{applyCommand(s), diffCommand(s), exportCommand(s)}
}

// takeFiles gives a command its -f.
func takeFiles(command *cobra.Command, paths *[]string) {
	command.Flags().StringArrayVarP(paths, "file", "f", nil, "`path` of a file or folder, or - for standard input; can be repeated")
	_ = command.MarkFlagFilename("file", "yaml", "yml", "json")
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("put -f before each file, as in -f %s", args[0])
		}
		return nil
	}
}
