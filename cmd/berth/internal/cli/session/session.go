// Package session is what all commands share: the global flags, the contexts,
// the terminal and the connection to the server.
package session

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/config"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/internal/flagenv"
)

// Session is one run of berth.
type Session struct {
	Flags Flags
	Stdin io.Reader
	Print *output.Printer
	// API is set by [Session.Connect].
	API *client.Client

	// HasTimeout says that the user chose a --timeout, which is then never stretched.
	HasTimeout bool

	target *Target
}

// Flags are the global flags, as the user gave them. [Session.Target] fills their gaps.
type Flags struct {
	Config           config.File
	Context          string
	Server           string
	Token, TokenFile string
	GitHubAudience   string
	CAFile           string
	AllowPlaintext   bool
	Environment      string
}

// AddFlags gives the root command the global flags.
func (s *Session) AddFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVarP(&s.Flags.Environment, "environment", "e", "", "`id` of the environment")
	flags.VarP(&s.Print.Format, "output", "o", "table, json or yaml")
	flags.StringVar(&s.Flags.Context, "context", "", "`name` of the context to use in place of the current one")
	flags.StringVar(&s.Flags.Server, "server", "", "`host:port` of the server's gRPC API (default: the context's, or "+defaultServer+")")
	flags.StringVar(&s.Flags.Token, "token", "", "bearer token; BERTH_TOKEN keeps it out of process listings")
	flags.StringVar(&s.Flags.TokenFile, "token-file", "", "`path` of a file with the token, read for every call")
	flags.StringVar(&s.Flags.GitHubAudience, "github-audience", "", "in GitHub Actions, sign in with the job's ID tokens for this `audience`")
	flags.StringVar(&s.Flags.CAFile, "ca-file", "", "`path` of the PEM certificates of a private CA")
	flags.BoolVar(&s.Flags.AllowPlaintext, "allow-plaintext", false, "connect without TLS beyond loopback too")
	flags.StringVar((*string)(&s.Flags.Config), "config", string(config.DefaultFile()), "`path` of the file with the contexts")

	Complete(root, "environment", s.CompleteEnvironments)
	Complete(root, "context", s.CompleteContexts)
	Complete(root, "output", cobra.FixedCompletions([]string{"table", "json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
	for _, path := range []string{"token-file", "ca-file", "config"} {
		Complete(root, path, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault))
	}
}

// SavesFlags annotates a command that stores the global flags. It reads only
// the variables that choose a context, or a stray one would be stored too.
const SavesFlags = "saves-flags"

// ReadVariables sets the flags that say where and how a command runs from their
// variables. Those that say what to write have none: a stray BERTH_PORT or
// BERTH_URL must not change a resource.
func ReadVariables(command *cobra.Command) error {
	wanted := []string{"config", "context", "output"}
	if _, saves := command.Annotations[SavesFlags]; !saves {
		wanted = append(wanted, "environment", "server", "ca-file", "allow-plaintext", "timeout", "dry-run", "message")
		// Where several flags settle one thing, any of them wins over all their variables.
		for _, group := range [][]string{{"token", "token-file", "github-audience"}, {"wait", "no-wait"}} {
			if !slices.ContainsFunc(group, command.Flags().Changed) {
				wanted = append(wanted, group...)
			}
		}
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, name := range wanted {
		if flag := command.Flags().Lookup(name); flag != nil {
			flags.AddFlag(flag)
		}
	}
	if err := flagenv.Apply(flags); err != nil {
		return err
	}
	if _, takes := command.Annotations[output.TakesCSV]; !takes && flags.Lookup("output") != nil && flags.Lookup("output").Value.String() == string(output.CSV) {
		return errors.New("only berth events takes -o csv; use table, json or yaml")
	}
	return nil
}

// Close ends the connection, if there is one.
func (s *Session) Close() {
	if s.API != nil {
		_ = s.API.Close()
		s.API = nil
	}
}
