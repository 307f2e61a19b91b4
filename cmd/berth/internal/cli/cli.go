// Package cli is the berth command. Its subcommands live in the packages apps,
// files, admin and account, and reach the server and the terminal through a session.
package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/account"
	"berth.dev/berth/cmd/berth/internal/cli/admin"
	"berth.dev/berth/cmd/berth/internal/cli/apps"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/files"
	"berth.dev/berth/cmd/berth/internal/cli/mcpserver"
	"berth.dev/berth/cmd/berth/internal/cli/migrate"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/secret"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/tasks"
	"berth.dev/berth/internal/version"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Run runs the command that args name, and reports any failure on streams.Err.
func Run(ctx context.Context, args []string, streams Streams) exit.Code {
	s := &session.Session{Stdin: streams.In, Print: &output.Printer{Out: streams.Out, Err: streams.Err, Format: output.Table}}
	defer s.Close()

	root := newRootCommand(s)
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	addCompletion(root)

	// Cobra's errors have no type, but they all come before this hook ends.
	understood := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := session.ReadVariables(command)
		if err == nil {
			err = cmp.Or(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		}
		s.HasTimeout = command.Flags().Changed("timeout")
		understood = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exit.Success
	}
	if !understood {
		err = exit.Usagef("%w\nRun '%s --help' for usage.", err, command.CommandPath())
	}
	err = s.Explain(err)
	s.Print.Error(err)
	return exit.CodeOf(err)
}

func newRootCommand(s *session.Session) *cobra.Command {
	root := &cobra.Command{
		Use:   "berth",
		Short: "Deploy and inspect apps through a Berth server",
		Long: `Deploy and inspect apps through a Berth server.

  berth login --server berth.example.com:443 -e dev
  berth deploy web --image nginx:1.27 --port 80

Every global flag has a variable: --server is BERTH_SERVER, and so on. A flag
overrides its variable, and either overrides the context.

` + exit.Help,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	s.AddFlags(root)
	root.SetFlagErrorFunc(session.ExplainFlag)
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Change apps:", apps.WriteCommands(s)},
		{"Try changes:", []*cobra.Command{admin.PreviewCommand(s)}},
		{"Inspect apps:", apps.ReadCommands(s)},
		{"Run commands:", tasks.Commands(s)},
		{"Keep secrets:", []*cobra.Command{secret.Command(s)}},
		{"Work with files:", append(files.Commands(s), migrate.ImportCommand(s))},
		{"Administer:", admin.Commands(s)},
		{"Sign in:", account.Commands(s)},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(mcpserver.Command(s), account.VersionCommand(s))
	return root
}

// addCompletion adds cobra's own command, which writes to the output that root has by now.
// As a group it refuses a misspelt shell, whose help would otherwise be run as a script.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		session.Group(completion)
	}
}
