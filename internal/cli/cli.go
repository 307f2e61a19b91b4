// Package cli is the berth command. Each subcommand has a file of its own, and
// reaches the server and the terminal through a session.
package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/cli/output"
	"berth.dev/berth/internal/flagenv"
	"berth.dev/berth/internal/version"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Run runs the command that args name, and reports any failure on streams.Err.
func Run(ctx context.Context, args []string, streams Streams) ExitCode {
	s := &session{stdin: streams.In, print: output.Printer{Out: streams.Out, Err: streams.Err, Format: output.Table}}
	defer s.close()

	root := newRootCommand(s)
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)

	// Cobra's errors have no type, but they all come before this hook ends.
	understood := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := flagenv.Apply(command.Flags())
		understood = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return ExitSuccess
	}
	if !understood {
		err = usagef("%w\nRun '%s --help' for usage.", err, command.CommandPath())
	}
	err = s.explain(err)
	s.print.Error(err)
	return exitCodeOf(err)
}

func newRootCommand(s *session) *cobra.Command {
	root := &cobra.Command{
		Use:   "berth",
		Short: "Deploy and inspect apps through a Berth server",
		Long: `Deploy and inspect apps through a Berth server.

Every flag has a variable: --server is BERTH_SERVER, --allow-plaintext is
BERTH_ALLOW_PLAINTEXT, and so on. A flag overrides its variable.

` + exitCodeHelp,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&s.config.Server, "server", "127.0.0.1:9090", "`host:port` of the server's gRPC API")
	flags.StringVar(&s.config.Token, "token", "", "bearer token; BERTH_TOKEN keeps it out of process listings")
	flags.BoolVar(&s.config.AllowPlaintext, "allow-plaintext", false, "connect without TLS beyond loopback too")
	flags.StringVarP(&s.environment, "environment", "e", "", "`id` of the environment")
	flags.VarP(&s.print.Format, "output", "o", "table, json or yaml")

	root.AddCommand(
		newApplyCommand(s),
		newGetCommand(s),
		newListCommand(s),
		newWaitCommand(s),
		newDeleteCommand(s),
	)
	return root
}

// oneName accepts exactly one argument, which names an app.
func oneName(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one app's id or full name, and got %d arguments", command.Name(), len(args))
	}
	return nil
}
