package session

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
)

// Arguments accepts those that a command's Use names: NAME is required, [NAME]
// optional, and [NAME...] any number.
func Arguments(command *cobra.Command, args []string) error {
	var wanted []string
	required := 0
	for _, word := range strings.Fields(command.Use)[1:] {
		if strings.HasPrefix(word, "-") {
			break
		}
		if wanted = append(wanted, word); !strings.HasPrefix(word, "[") {
			required++
		}
	}
	switch takes := strings.Join(wanted, " "); {
	case len(args) < required:
		return fmt.Errorf("%s lacks the argument %s", command.CommandPath(), wanted[len(args)])
	case len(args) > 0 && len(wanted) == 0:
		return fmt.Errorf("%s takes no arguments, and got %q", command.CommandPath(), args[0])
	case len(args) > len(wanted) && !strings.HasSuffix(takes, "...]"):
		return fmt.Errorf("%s takes only %s, and also got %q", command.CommandPath(), takes, args[len(wanted)])
	}
	return nil
}

// Group returns group with subcommands. Left to itself, cobra would answer a misspelt one with help and success.
func Group(group *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	group.AddCommand(subcommands...)
	group.SuggestionsMinimumDistance = 2
	group.RunE = func(*cobra.Command, []string) error { return group.Help() }
	group.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := group.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("%s has no command %q; did you mean %q?", group.CommandPath(), args[0], near[0])
		}
		return fmt.Errorf("%s has no command %q", group.CommandPath(), args[0])
	}
	return group
}

// AddDryRunFlag gives a command that writes its --dry-run, and with that its --request-id.
func AddDryRunFlag(command *cobra.Command, dryRun *bool) {
	command.Flags().BoolVar(dryRun, "dry-run", false, "check and report, but store nothing")
	addRequestIDFlag(command, dryRun)
}

// AddAllFlag gives a command that reads an environment its -A.
func AddAllFlag(command *cobra.Command, all *bool) {
	command.Flags().BoolVarP(all, "all-environments", "A", false, "cover every environment, whatever -e says")
}

// AddFileFlag gives a command that reads files its -f, which is required.
func AddFileFlag(command *cobra.Command, paths *[]string, usage string) {
	command.Flags().StringArrayVarP(paths, "file", "f", nil, usage+", or - for standard input; can be repeated")
	_ = command.MarkFlagFilename("file", "yaml", "yml", "json")
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("put -f before each file, as in -f %s", args[0])
		}
		if len(*paths) == 0 {
			return errors.New("no files given; add -f FILE, -f FOLDER, or -f - for standard input")
		}
		return nil
	}
}

// Write holds the flags of every command that writes an app.
type Write struct {
	Message    string
	DryRun     bool
	BreakGlass bool
}

// AddFlags gives command -m and --dry-run.
func (w *Write) AddFlags(command *cobra.Command) {
	command.Flags().StringVarP(&w.Message, "message", "m", "", "why this change is made, as `text` for the history")
	AddDryRunFlag(command, &w.DryRun)
}

// AddBreakGlassFlag gives --break-glass to a command whose write a freeze would refuse.
func (w *Write) AddBreakGlassFlag(command *cobra.Command) {
	command.Flags().BoolVar(&w.BreakGlass, "break-glass", false, "pass a freeze, as an admin of the environment; needs -m, and is recorded")
}

// Labels holds the flags that change single labels.
type Labels struct{ set, unset []string }

// AddFlags gives command --label and --unset-label.
func (l *Labels) AddFlags(command *cobra.Command) {
	command.Flags().StringSliceVar(&l.set, "label", nil, "set a label, as `KEY=VALUE`; can be repeated")
	command.Flags().StringSliceVar(&l.unset, "unset-label", nil, "remove the label with this `key`; can be repeated")
}

// Patch returns the labels to set, and the mask paths of all that are named.
func (l *Labels) Patch() (labels map[string]string, paths []string, _ error) {
	labels = map[string]string{}
	for _, pair := range l.set {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, nil, exit.Usagef("--label takes KEY=VALUE, not %q", pair)
		}
		labels[key], paths = value, append(paths, "labels."+key)
	}
	for _, key := range l.unset {
		paths = append(paths, "labels."+key)
	}
	return labels, paths, nil
}
