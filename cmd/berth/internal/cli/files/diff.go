package files

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
)

type diffOptions struct {
	paths    []string
	overlay  session.Overlay
	from     string
	exitCode bool
}

func diffCommand(s *session.Session) *cobra.Command {
	var options diffOptions
	command := &cobra.Command{
		Use:     "diff -f FILE|DIR|-",
		Short:   "Show what apply would change, or how two environments differ",
		Long:    "Show what apply would change, after the same checks. With --from, show what the environment\nwould need in order to be like another. The output can hold variable values.",
		Example: "  berth diff -e prod -f apps/\n  berth diff -e prod --from staging",
		RunE:    func(command *cobra.Command, _ []string) error { return options.run(command.Context(), s) },
	}
	session.AddFileFlag(command, &options.paths, "`path` of a file or folder")
	options.overlay.AddFlags(command)
	command.Flags().StringVar(&options.from, "from", "", "in place of files, the `environment` to compare with")
	session.Complete(command, "from", s.CompleteEnvironments)
	for _, flag := range []string{"file", "patch", "keep-images"} {
		command.MarkFlagsMutuallyExclusive("from", flag)
	}
	needsFiles := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if options.from != "" {
			return session.Arguments(command, args)
		}
		return needsFiles(command, args)
	}
	command.Flags().BoolVar(&options.exitCode, "exit-code", false, "exit with 6 if anything would change")
	return command
}

func (o *diffOptions) run(ctx context.Context, s *session.Session) error {
	s.Print.Format = output.Table // A diff has one form, whatever BERTH_OUTPUT says.
	if o.from != "" {
		return o.compare(ctx, s)
	}
	changes, err := makePlan(ctx, s, o.paths, o.overlay, session.Write{})
	if err != nil {
		return err
	}
	differs := false
	for _, c := range changes {
		if c.verb() == view.Unchanged {
			continue
		}
		differs = true
		if c.isStale() {
			s.Print.Warnf("%s has changed since %s was saved, so apply would refuse it", view.ShortName(c.name), c.Position.File)
		}
		from := output.Side{Title: view.ShortName(c.name) + " (not there yet)"}
		if c.before != nil {
			from = output.Side{Title: view.ShortName(c.name) + " (stored)", Resource: manifest.Intent(c.before, c.name)}
		}
		if err := s.Print.Diff(from, output.Side{Title: c.Position.String(), Resource: manifest.Intent(c.after, c.name)}); err != nil {
			return err
		}
	}
	if !differs {
		s.Print.Asidef("No changes.")
	} else if o.exitCode {
		return exit.With(exit.Differs, errors.New("the files differ from what is stored"))
	}
	return nil
}
