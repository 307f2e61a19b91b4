package apps

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
)

func eventsCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use:               "events [NAME]",
		Short:             "Show who did what, and what came of it",
		Long:              "Show the events of an app or, with no name, of the environment.",
		Example:           "  berth events web\n  berth events -e prod --type ROLLOUT_FAILED --since 7d",
		Args:              session.Arguments,
		ValidArgsFunction: session.FirstArgument(s.CompleteApps),
	}
	var all bool
	var filter eventFilter
	session.AddAllFlag(command, &all)
	filter.addFlags(command)
	limit := addLimitFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		expression, err := filter.expression()
		if err != nil {
			return err
		}
		name, err := scope(command.Context(), s, args, all)
		if err != nil {
			return err
		}
		return showEvents(command.Context(), s, name, expression, *limit)
	}
	return command
}

// showEvents shows the events of an app or, with no id, of an environment.
func showEvents(ctx context.Context, s *session.Session, of names.App, filter string, limit uint16) error {
	if of.ID == "" {
		request := &pb.ListEventsRequest{Environment: of.Environment, Filter: filter, PageSize: session.PageSizeFor(limit)}
		return session.ShowList(s, "events", s.API.Events(ctx, request), limit, eventColumns(of))
	}
	request := &pb.ListAppServiceEventsRequest{Environment: of.Environment, AppServiceId: of.ID, Filter: filter, PageSize: session.PageSizeFor(limit)}
	return session.ShowList(s, "events", s.API.AppEvents(ctx, request), limit, eventColumns(of))
}

// eventFilter holds the flags that choose events.
type eventFilter struct {
	types               []string
	actor, since, other string
}

func (f *eventFilter) addFlags(command *cobra.Command) {
	command.Flags().StringSliceVar(&f.types, "type", nil, "show only events of these `types`, such as ROLLOUT_FAILED")
	command.Flags().StringVar(&f.actor, "actor", "", "show only events whose actor contains this `text`")
	command.Flags().StringVar(&f.since, "since", "", "show only events after this `time`: 90m, 7d, 2026-01-31 or 2026-01-31T12:00:00Z")
	command.Flags().StringVar(&f.other, "filter", "", "show only events whose type, actor, resource and time match this `expression`")
	session.Complete(command, "type", session.CompleteEventTypes)
}

// expression returns the flags as one filter of the API.
func (f *eventFilter) expression() (string, error) {
	types, err := session.ParseEventTypes("--type", f.types)
	if err != nil {
		return "", err
	}
	var terms []string
	if len(types) > 0 {
		terms = append(terms, "("+strings.Join(each(types, func(t pb.Event_Type) string { return "type = " + t.String() }), " OR ")+")")
	}
	if f.actor != "" {
		terms = append(terms, "actor:"+strconv.Quote(f.actor))
	}
	if f.since != "" {
		since, err := parseSince(f.since)
		if err != nil {
			return "", err
		}
		terms = append(terms, fmt.Sprintf("time > %q", since.UTC().Format(time.RFC3339Nano)))
	}
	if f.other != "" {
		terms = append(terms, "("+f.other+")")
	}
	return strings.Join(terms, " AND "), nil
}

func parseSince(text string) (time.Time, error) {
	if ago, ok := session.ParseDuration(text); ok {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, exit.Usagef("--since takes a duration such as 90m or 7d, or a time such as 2026-01-31, not %q", text)
}

// eventColumns returns the columns for the events of an app or, with no id, of an environment.
func eventColumns(of names.App) []output.Column[*pb.Event] {
	columns := []output.Column[*pb.Event]{
		{Title: "TIME", Cell: func(e *pb.Event) string { return view.Time(e.GetTime()) }},
		{Title: "TYPE", Cell: func(e *pb.Event) string { return e.GetType().String() }},
		{Title: "ACTOR", Cell: (*pb.Event).GetActor},
		{Title: "SUMMARY", Cell: func(e *pb.Event) string {
			if e.GetMessage() == "" {
				return e.GetSummary()
			}
			return e.GetSummary() + " (" + firstLine(e.GetMessage()) + ")"
		}},
	}
	if of.ID != "" {
		return columns
	}
	return slices.Insert(columns, 1, output.Column[*pb.Event]{
		Title: "RESOURCE", Cell: func(e *pb.Event) string { return view.ShortName(e.GetResource()) },
	})
}

// firstLine shortens a message, which is often a whole commit's, for a table.
func firstLine(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return spec.Clip(strings.TrimSpace(line))
}

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}
