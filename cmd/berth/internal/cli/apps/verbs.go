package apps

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

func restartCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "restart NAME", Short: "Replace every pod of an app", Example: "  berth restart web -m 'Pick up the new certificate'\n  berth restart --filter 'labels.team = shop'"}
	a := newAction(s, command)
	a.AddBreakGlassFlag(command)
	a.change = func(names.App, *pb.AppService) (*pb.Change, error) { return &pb.Change{Restart: true}, nil }
	return a.orFilter(a.verb(command, always("restarted"), func(ctx context.Context, name names.App) (*pb.AppService, error) {
		return s.API.RestartAppService(ctx, &pb.RestartAppServiceRequest{
			Environment: name.Environment, AppServiceId: name.ID, Message: a.Message, BreakGlass: a.BreakGlass, ValidateOnly: a.DryRun,
		})
	}), nil)
}

func pauseCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use:     "pause NAME",
		Short:   "Have Berth leave an app's objects alone",
		Long:    "Have Berth leave an app's objects alone, so that they can be edited by hand. The pods keep running, and writes are still stored.",
		Example: "  berth pause web -m 'Debugging the outage'",
	}
	a := &action{s: s}
	a.AddFlags(command)
	return a.verb(command, always("paused"), func(ctx context.Context, name names.App) (*pb.AppService, error) {
		return s.API.PauseAppService(ctx, &pb.PauseAppServiceRequest{
			Environment: name.Environment, AppServiceId: name.ID, Message: a.Message, ValidateOnly: a.DryRun,
		})
	})
}

func resumeCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "resume NAME", Short: "End a pause: undo hand edits, and roll out the latest spec", Example: "  berth resume web"}
	a := newAction(s, command)
	return a.verb(command, always("resumed"), func(ctx context.Context, name names.App) (*pb.AppService, error) {
		return s.API.ResumeAppService(ctx, &pb.ResumeAppServiceRequest{
			Environment: name.Environment, AppServiceId: name.ID, Message: a.Message, ValidateOnly: a.DryRun,
		})
	})
}

func rollbackCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use:     "rollback NAME [REVISION]",
		Short:   "Go back to an earlier revision",
		Long:    "Go back to an earlier revision, by default the last good one. The scale stays as it is.",
		Example: "  berth rollback web\n  berth rollback web 12 -m 'Checkout is broken since 13'",
		Args:    numberOrFlag("revision"),
	}
	a := newAction(s, command)
	revision := command.Flags().Int32("revision", 0, "the revision's `number`, in place of the argument")
	done := func(app *pb.AppService) string {
		if warning := view.Migrations(app.GetRollback()); warning != "" {
			s.Print.Warnf("%s", warning)
		}
		return fmt.Sprintf("rolled back to revision %d (%s)", app.GetRollback().GetRevision(), app.GetSpec().GetImage())
	}
	a.change = func(names.App, *pb.AppService) (*pb.Change, error) {
		return &pb.Change{Rollback: true, SourceRevision: *revision}, nil
	}
	a.onFailure = pb.Release_STOP // Undoing a rollback would bring back what was rejected.
	return a.orFilter(a.verb(command, done, func(ctx context.Context, name names.App) (*pb.AppService, error) {
		return s.API.RollbackAppService(ctx, &pb.RollbackAppServiceRequest{
			Environment: name.Environment, AppServiceId: name.ID, Revision: *revision, Message: a.Message, ValidateOnly: a.DryRun,
		})
	}), nil)
}

func promoteCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use:     "promote NAME --from ENVIRONMENT",
		Short:   "Give an app the image of a ready one elsewhere",
		Long:    "Give an app the image of a ready one elsewhere. Nothing else of it changes.",
		Example: "  berth promote web --from staging -e prod\n  berth promote web --from staging --revision 12 -e prod\n  berth promote --all --from staging -e prod",
	}
	a := newAction(s, command)
	a.AddBreakGlassFlag(command)
	a.ifMissing = "A promotion changes only an app's image, so create the app first, with berth deploy or berth apply"
	from := command.Flags().String("from", "", "the `source`: an environment with an app of the same id, ENVIRONMENT/ID, or a full name")
	_ = command.MarkFlagRequired("from")
	session.Complete(command, "from", s.CompleteEnvironments)
	done := func(app *pb.AppService) string {
		return fmt.Sprintf("%s (%s)", view.Promotion(app.GetPromotion()), app.GetSpec().GetImage())
	}
	revision := command.Flags().Int32("revision", 0, "the `number` of the source's revision to copy, in place of its present one")
	command.Flags().Bool("all", false, "in place of NAME, promote every app that the source environment has too, as one release")
	a.change = func(name names.App, _ *pb.AppService) (*pb.Change, error) {
		return &pb.Change{Promote: session.ParseSource(*from, name).String(), SourceRevision: *revision}, nil
	}
	withSource := func(ctx context.Context, apps []*pb.AppService) ([]*pb.AppService, error) {
		return a.withSource(ctx, *from, apps)
	}
	return a.orFilter(a.verb(command, done, func(ctx context.Context, name names.App) (*pb.AppService, error) {
		return s.API.PromoteAppService(ctx, &pb.PromoteAppServiceRequest{
			Environment: name.Environment, AppServiceId: name.ID, Source: session.ParseSource(*from, name).String(), SourceRevision: *revision,
			Message: a.Message, BreakGlass: a.BreakGlass, ValidateOnly: a.DryRun,
		})
	}), withSource)
}
