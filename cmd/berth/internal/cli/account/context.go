package account

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/config"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
)

type contexts struct{ s *session.Session }

func contextCommand(s *session.Session) *cobra.Command {
	c := contexts{s}
	group := &cobra.Command{
		Use: "context", Aliases: []string{"contexts"}, Short: "Switch between servers",
		Long: "Switch between servers. A context is a server, a login there and a default environment.",
	}
	return session.Group(group, c.list(), c.use(), c.set(), c.delete())
}

// contextRow is a context without its secrets.
type contextRow struct {
	Name        string `json:"name"`
	Current     bool   `json:"current"`
	Server      string `json:"server"`
	Environment string `json:"environment,omitempty"`
	// Login is "token", or the URL of an issuer.
	Login string `json:"login,omitempty"`
}

var contextColumns = []output.Column[contextRow]{
	{Title: "  NAME", Cell: func(r contextRow) string {
		if r.Current {
			return "* " + r.Name
		}
		return "  " + r.Name
	}},
	{Title: "SERVER", Cell: func(r contextRow) string { return r.Server }},
	{Title: "ENVIRONMENT", Cell: func(r contextRow) string { return r.Environment }},
	{Title: "LOGIN", Cell: func(r contextRow) string { return r.Login }},
}

func (c contexts) list() *cobra.Command {
	command := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List contexts, with a star on the current one", Args: session.Arguments}
	command.RunE = func(*cobra.Command, []string) error {
		stored, err := c.s.Flags.Config.Load()
		if err != nil {
			return err
		}
		var rows []contextRow
		for _, name := range stored.Names() {
			saved := stored.Contexts[name]
			row := contextRow{Name: name, Current: name == stored.Current, Server: saved.Server, Environment: saved.Environment}
			if login := saved.LoginFor(saved.Server); login != nil {
				row.Login = cmp.Or(login.Issuer, "token")
			}
			rows = append(rows, row)
		}
		if len(rows) == 0 {
			c.s.Print.Notef("No contexts found; berth login makes one.")
		}
		return output.Values(c.s.Print, rows, contextColumns)
	}
	return command
}

// change completes a command that edits the file. done is its report, with a place for the context's name.
func (c contexts) change(command *cobra.Command, done string, edit func(stored *config.Config, name string) error) *cobra.Command {
	command.Args, command.ValidArgsFunction = session.Arguments, session.FirstArgument(c.s.CompleteContexts)
	command.RunE = func(command *cobra.Command, _ []string) error {
		name := command.Flags().Arg(0)
		err := c.s.Flags.Config.Update(command.Context(), func(stored *config.Config) error {
			if command.Flags().NArg() == 0 {
				name = cmp.Or(c.s.Flags.Context, stored.Current)
			}
			if name == "" {
				return exit.Usagef("give the name of a context")
			}
			return edit(stored, name)
		})
		if err == nil {
			c.s.Print.Notef(done, name)
		}
		return err
	}
	return command
}

func (c contexts) use() *cobra.Command {
	command := &cobra.Command{Use: "use NAME", Short: "Make a context the current one"}
	return c.change(command, "The current context is %q", func(stored *config.Config, name string) error {
		if _, ok := stored.Contexts[name]; !ok {
			return session.NoSuchContext(stored, name)
		}
		stored.Current = name
		return nil
	})
}

func (c contexts) set() *cobra.Command {
	command := &cobra.Command{
		Use:   "set [NAME]",
		Short: "Create a context, or change the current one or another",
		Long: `Save --server, -e, --ca-file and --allow-plaintext in a context. An empty value clears a setting.
With another server, the context starts afresh and loses its login.`,
		Example:     "  berth context set -e prod\n  berth context set local --server 127.0.0.1:9090 -e dev",
		Annotations: map[string]string{session.SavesFlags: ""},
	}
	return c.change(command, "Context %q is saved", func(stored *config.Config, name string) error {
		flags, given := c.s.Flags, command.Flags().Changed
		if _, ok := stored.Contexts[name]; !ok && flags.Server == "" {
			return exit.Usagef("there is no context %q; add --server to create it", name)
		}
		saved := flags.Over(stored.Contexts[name])
		if given("environment") {
			saved.Environment = flags.Environment
		}
		if given("ca-file") {
			saved.CAFile = flags.CAFile
		}
		if given("allow-plaintext") {
			saved.AllowPlaintext = flags.AllowPlaintext
		}
		err := settle(&saved)
		stored.Current, stored.Contexts[name] = cmp.Or(stored.Current, name), saved
		return err
	})
}

func (c contexts) delete() *cobra.Command {
	command := &cobra.Command{Use: "delete NAME", Short: "Delete a context with its login"}
	return c.change(command, "Context %q is deleted", func(stored *config.Config, name string) error {
		if _, ok := stored.Contexts[name]; !ok {
			return session.NoSuchContext(stored, name)
		}
		if delete(stored.Contexts, name); stored.Current == name {
			stored.Current = ""
		}
		return nil
	})
}

// settle checks a context that is about to be saved, and makes it work from any folder.
func settle(saved *config.Context) (err error) {
	if saved.Environment != "" {
		if err := session.CheckID("environment", saved.Environment); err != nil {
			return err
		}
	}
	if saved.CAFile != "" {
		if saved.CAFile, err = filepath.Abs(saved.CAFile); err != nil {
			return err
		}
	}
	_, err = session.Target{Context: *saved}.Roots()
	return cmp.Or(session.CheckServer(saved.Server), err)
}
