// Package releases has berth release, and opens and follows releases for the other commands.
package releases

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/rollout"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Command returns berth release.
func Command(s *session.Session) *cobra.Command {
	return session.Group(&cobra.Command{Use: "release", Aliases: []string{"releases"}, Short: "Ship several apps as one, with a plan and approvals"},
		planCommand(s), createCommand(s), listCommand(s), getCommand(s), waitCommand(s),
		approveCommand(s), rejectCommand(s), cancelCommand(s), rollbackCommand(s))
}

func createCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use:     "create [ID] -f FILE|DIR|-",
		Short:   "Make a release, and follow it",
		Long:    "Make a release, and follow it. If it needs approval, print its link and return.\n\n" + inputHelp + "\n\n" + exit.Help,
		Example: "  berth release create checkout-v2 -f release.yaml\n  berth release create -e prod --image api=shop/api:42 --image web=shop/web:42 -m 'Checkout v2'",
		Args:    session.Arguments,
	}
	in, shipper := newInput(command), &Shipper{Session: s}
	shipper.AddFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		draft, err := in.read(command.Context(), s)
		if err != nil {
			return err
		}
		if len(args) > 0 {
			draft.ID = args[0]
		}
		return shipper.Ship(command.Context(), draft)
	}
	return command
}

var columns = []output.Column[*pb.Release]{
	{Title: "NAME", Cell: view.ID[*pb.Release]},
	{Title: "STATE", Cell: func(r *pb.Release) string { return r.GetState().String() }},
	{Title: "APPS", Cell: appsOf},
	{Title: "AUTHOR", Cell: (*pb.Release).GetAuthor},
	{Title: "AGE", Cell: view.Age[*pb.Release]},
	{Title: "MESSAGE", Cell: (*pb.Release).GetMessage},
}

func appsOf(r *pb.Release) string {
	first := view.ShortName(r.GetChanges()[0].GetApp())
	if more := len(r.GetChanges()) - 1; more > 0 {
		return fmt.Sprintf("%s and %d more", first, more)
	}
	return first
}

func listCommand(s *session.Session) *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use: "list [APP]", Aliases: []string{"ls"}, Short: "List releases, newest first", Args: session.Arguments,
		Long:    "List the releases of an app, of an environment, or with neither all that you may see.",
		Example: "  berth release list -e prod\n  berth release list -A --state AWAITING_APPROVAL",
	}
	session.AddAllFlag(command, &all)
	state := command.Flags().String("state", "", "list only releases in this `state`")
	limit := command.Flags().Uint16("limit", 50, "the most to list; 0 for all")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		target, err := s.Target()
		if err != nil {
			return err
		}
		request := &pb.ListReleasesRequest{State: strings.ToUpper(*state), PageSize: session.PageSizeFor(*limit)}
		if len(args) > 0 {
			name, err := s.App(ctx, args[0])
			if err != nil {
				return err
			}
			request.App = name.String()
		} else if !all {
			request.Environment = target.Environment
		}
		if err := s.Connect(ctx); err != nil {
			return err
		}
		return session.ShowList(s, "releases", s.API.Releases(ctx, request), *limit, columns)
	}
	return command
}

// onRelease completes a command whose argument is a release's id or name.
func onRelease(s *session.Session, command *cobra.Command, run func(ctx context.Context, r *pb.Release) error) *cobra.Command {
	command.Args = session.Arguments
	command.ValidArgsFunction = session.FirstArgument(session.CompleteIDs(s, func(ctx context.Context) iter.Seq2[*pb.Release, error] {
		return s.API.Releases(ctx, nil)
	}))
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := s.Connect(command.Context()); err != nil {
			return err
		}
		r, err := s.API.GetRelease(command.Context(), &pb.GetReleaseRequest{ReleaseId: strings.TrimPrefix(args[0], names.Release(""))})
		if err != nil {
			return err
		}
		return run(command.Context(), r)
	}
	return command
}

func getCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "get ID", Aliases: []string{"describe"}, Short: "Show a release, with what it changes"}
	return onRelease(s, command, func(_ context.Context, r *pb.Release) error {
		if s.Print.Format == output.Table {
			describe(s.Print, r)
		}
		return output.One(s.Print, r, nil)
	})
}

func waitCommand(s *session.Session) *cobra.Command {
	var timeout time.Duration
	command := &cobra.Command{Use: "wait ID", Short: "Follow a release until it has ended", Long: "Follow a release, through its approvals, until it has ended.\n\n" + exit.Help}
	rollout.AddTimeoutFlag(command, &timeout)
	return onRelease(s, command, func(ctx context.Context, r *pb.Release) error {
		r, err := Follow(ctx, s, r, pb.Release_SUCCEEDED, timeout)
		return errors.Join(err, output.One(s.Print, r, nil))
	})
}
