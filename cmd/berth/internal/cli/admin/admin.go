// Package admin has the commands for environments, previews, clusters, tokens and webhooks.
package admin

import (
	"context"
	"iter"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	"berth.dev/berth/internal/names"
)

// Commands returns this package's commands.
func Commands(s *session.Session) []*cobra.Command {
	return []*cobra.Command{environmentCommand(s), clusterCommand(s), tokenCommand(s), grantsCommand(s), webhookCommand(s), recoverCommand(s)}
}

type resource interface {
	proto.Message
	GetName() string
	GetCreateTime() *timestamppb.Timestamp
}

// collection builds the subcommands that every kind of resource has in the same shape.
type collection[T resource] struct {
	s *session.Session
	// plural is the word for it in resource names.
	plural string
	// inEnvironment is set if it lives in the environment that -e names.
	inEnvironment bool
	columns       []output.Column[T]
	// details, if set, is what get shows beyond the columns.
	details func(T) []output.Field
	// secret, if set, is what only the answer to a write holds.
	secret func(T) string
	list   func(ctx context.Context, at address) iter.Seq2[T, error]
	get    func(ctx context.Context, at address) (T, error)
}

// address locates a resource. A list has no id, and only a webhook an environment.
type address struct{ environment, id string }

// locate connects, and reads an id or a full resource name.
func (c collection[T]) locate(ctx context.Context, argument string) (at address, err error) {
	prefix := c.plural + "/"
	if c.inEnvironment {
		if at.environment, err = c.s.Environment(ctx, false); err != nil {
			return at, err
		}
		prefix = names.Environment(at.environment) + "/" + prefix
	}
	at.id = strings.TrimPrefix(argument, prefix)
	return at, c.s.Connect(ctx)
}

// on completes a command whose first argument, if it takes one, is a resource.
func (c collection[T]) on(command *cobra.Command, run func(context.Context, address) error) *cobra.Command {
	command.Args = session.Arguments
	if name := command.Name(); name != "list" && name != "create" && name != "revoke-issued" {
		command.ValidArgsFunction = session.FirstArgument(session.CompleteIDs(c.s, func(ctx context.Context) iter.Seq2[T, error] {
			at, _ := c.locate(ctx, "") // With no environment the list fails, and nothing is offered.
			return c.list(ctx, at)
		}))
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		at, err := c.locate(command.Context(), command.Flags().Arg(0))
		if err != nil {
			return err
		}
		return run(command.Context(), at)
	}
	return command
}

func (c collection[T]) listCommand() *cobra.Command {
	return c.on(&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List " + c.plural}, func(ctx context.Context, at address) error {
		return session.ShowList(c.s, c.plural, c.list(ctx, at), 0, c.columns)
	})
}

func (c collection[T]) getCommand() *cobra.Command {
	command := &cobra.Command{Use: "get ID", Aliases: []string{"describe"}, Short: "Show one " + strings.TrimSuffix(c.plural, "s")}
	return c.on(command, func(ctx context.Context, at address) error {
		found, err := c.get(ctx, at)
		if err != nil {
			return err
		}
		if c.s.Print.Format != output.Table {
			return output.One(c.s.Print, found, nil)
		}
		var fields []output.Field
		for _, column := range c.columns {
			fields = append(fields, output.Titled(sentenceCase(column.Title), column.Cell(found)))
		}
		if c.details != nil {
			fields = append(fields, c.details(found)...)
		}
		c.s.Print.Fields(fields...)
		return nil
	})
}

// write completes a command that makes one write, and reports it as done.
func (c collection[T]) write(command *cobra.Command, done string, call func(ctx context.Context, at address, dryRun bool) (T, error)) *cobra.Command {
	var dryRun bool
	session.AddDryRunFlag(command, &dryRun)
	return c.on(command, func(ctx context.Context, at address) error {
		written, err := call(ctx, at, dryRun)
		report := written.GetName() + " " + done + view.DryRun(dryRun)
		switch printer := c.s.Print; {
		case err != nil:
			return err
		case written.GetCreateTime() == nil && command.Flags().Changed("allow-missing"):
			printer.Notef("%s does not exist", written.GetName())
			return nil
		case c.secret != nil && c.secret(written) != "" && !dryRun && printer.Format == output.Table:
			// The secret alone goes to standard output, for $(berth token create ...).
			printer.Asidef("%s. Its secret is shown only this once:", report)
			printer.Notef("%s", c.secret(written))
			return nil
		default:
			printer.Notef("%s", report)
			return output.One(printer, written, nil)
		}
	})
}

func addAllowMissingFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("allow-missing", false, "succeed if there is none")
}

// maskOf refuses an empty mask, which the API would read as "whatever is set".
func maskOf(paths []string) (*fieldmaskpb.FieldMask, error) {
	if len(paths) == 0 {
		return nil, exit.Usagef("there is nothing to update; add a flag that says what to change")
	}
	return &fieldmaskpb.FieldMask{Paths: paths}, nil
}

func sentenceCase(title string) string {
	if title == "ID" || title == "URL" || title == "CPU" {
		return title
	}
	return title[:1] + strings.ToLower(title[1:])
}
