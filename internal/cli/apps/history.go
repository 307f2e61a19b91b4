package apps

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/cli/exit"
	"berth.dev/berth/internal/cli/output"
	"berth.dev/berth/internal/cli/session"
	"berth.dev/berth/internal/cli/view"
	"berth.dev/berth/internal/names"
)

type historyOptions struct {
	all, events bool
	revision    int32
	limit       uint16
	filter      eventFilter
}

func historyCommand(s *session.Session) *cobra.Command {
	var options historyOptions
	command := &cobra.Command{
		Use:   "history [NAME] [REVISION]",
		Short: "Show an app's revisions, or who did what",
		Long: `Show an app's revisions, or what one of them changed.

With --events or a filter, show the app's events. With no app, show those of the environment.`,
		Example: `  berth history web
  berth history web 12
  berth history web --events
  berth history -e prod --type ROLLOUT_FAILED --since 7d`,
		Args:              numberOrFlag("revision"),
		ValidArgsFunction: session.FirstArgument(s.CompleteApps),
		RunE:              func(command *cobra.Command, args []string) error { return options.run(command.Context(), s, args) },
	}
	command.Flags().BoolVar(&options.events, "events", false, "show events in place of revisions")
	command.Flags().Int32Var(&options.revision, "revision", 0, "the `number` of one revision, in place of the argument")
	command.Flags().Uint16Var(&options.limit, "limit", 50, "the `number` to show, newest first; 0 shows all")
	session.AddAllFlag(command, &options.all)
	options.filter.addFlags(command)
	return command
}

func (o *historyOptions) run(ctx context.Context, s *session.Session, args []string) error {
	filter, err := o.filter.expression()
	if err != nil {
		return err
	}
	events := o.events || filter != "" || len(args) == 0
	if events && o.revision != 0 {
		return exit.Usagef("a revision goes with an app's name, and not with --events or a filter")
	}
	name, err := scope(ctx, s, args, o.all)
	switch {
	case err != nil:
		return err
	case o.revision != 0:
		return showRevision(ctx, s, name, o.revision)
	case !events:
		request := &pb.ListRevisionsRequest{Environment: name.Environment, AppServiceId: name.ID, PageSize: session.PageSizeFor(o.limit)}
		return session.ShowList(s, "revisions", s.API.Revisions(ctx, request), o.limit, revisionColumns)
	case name.ID == "":
		request := &pb.ListEventsRequest{Environment: name.Environment, Filter: filter, PageSize: session.PageSizeFor(o.limit)}
		return session.ShowList(s, "events", s.API.Events(ctx, request), o.limit, eventColumns(name))
	default:
		request := &pb.ListAppServiceEventsRequest{Environment: name.Environment, AppServiceId: name.ID, Filter: filter, PageSize: session.PageSizeFor(o.limit)}
		return session.ShowList(s, "events", s.API.AppEvents(ctx, request), o.limit, eventColumns(name))
	}
}

var revisionColumns = []output.Column[*pb.Revision]{
	{Title: "REVISION", Cell: func(r *pb.Revision) string { return fmt.Sprint(r.GetRevision()) }},
	{Title: "OUTCOME", Cell: func(r *pb.Revision) string { return r.GetOutcome().String() }},
	{Title: "IMAGE", Cell: func(r *pb.Revision) string { return r.GetSpec().GetImage() }},
	{Title: "AUTHOR", Cell: (*pb.Revision).GetAuthor},
	{Title: "AGE", Cell: view.Age[*pb.Revision]},
	{Title: "NOTE", Cell: func(r *pb.Revision) string {
		return joinNotes(append([]string{origin(r), firstLine(r.GetMessage())}, each(r.GetProblems(), (*pb.Problem).GetReason)...)...)
	}},
}

// derived is an app or a revision.
type derived interface {
	GetRollback() *pb.Rollback
	GetPromotion() *pb.Promotion
}

// origin says whether a spec came from a rollback or a promotion.
func origin(of derived) string {
	switch {
	case of.GetRollback() != nil:
		return view.Rollback(of.GetRollback())
	case of.GetPromotion() != nil:
		return view.Promotion(of.GetPromotion())
	default:
		return ""
	}
}

func showRevision(ctx context.Context, s *session.Session, name names.App, number int32) error {
	get := func(number int32) (*pb.Revision, error) {
		return s.API.GetRevision(ctx, &pb.GetRevisionRequest{Environment: name.Environment, AppServiceId: name.ID, Revision: number})
	}
	revision, err := get(number)
	if err != nil {
		return err
	}
	if s.Print.Format != output.Table {
		return output.One(s.Print, revision, nil)
	}
	from := output.Side{Title: "nothing"}
	if number > 1 {
		switch previous, err := get(number - 1); {
		case err == nil:
			from = output.Side{Title: fmt.Sprint("revision ", number-1), Resource: previous.GetSpec()}
		case !errors.Is(err, client.ErrNotFound):
			return err
		}
	}
	s.Print.Fields(
		output.Titled("Revision", joinNotes(fmt.Sprint(number), origin(revision))),
		output.Titled("Author", revision.GetAuthor()),
		output.Titled("Time", view.Time(revision.GetCreateTime())),
		output.Titled("Message", strings.Split(revision.GetMessage(), "\n")...),
		output.Titled("Hidden", hidden(revision.GetRedacted())),
		output.Titled("Outcome", revision.GetOutcome().String()),
	)
	s.Print.Notes(append(view.Problems(revision.GetProblems()), ""))
	return s.Print.Diff(from, output.Side{Title: fmt.Sprint("revision ", number), Resource: revision.GetSpec()})
}
