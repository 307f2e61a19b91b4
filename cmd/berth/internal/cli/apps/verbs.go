package apps

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

func restartCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "restart NAME", Short: "Replace every pod of an app", Example: "  berth restart web -m 'Pick up the new certificate'"}
	a := newAction(s, command)
	a.AddBreakGlassFlag(command)
	return a.verb(command, always("restarted"), func(ctx context.Context, name names.App) (*pb.AppService, error) {
		return s.API.RestartAppService(ctx, &pb.RestartAppServiceRequest{
			Environment: name.Environment, AppServiceId: name.ID, Message: a.Message, BreakGlass: a.BreakGlass, ValidateOnly: a.DryRun,
		})
	})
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
	return a.verb(command, done, func(ctx context.Context, name names.App) (*pb.AppService, error) {
		return s.API.RollbackAppService(ctx, &pb.RollbackAppServiceRequest{
			Environment: name.Environment, AppServiceId: name.ID, Revision: *revision, Message: a.Message, ValidateOnly: a.DryRun,
		})
	})
}

func promoteCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use:     "promote NAME --from ENVIRONMENT",
		Short:   "Give an app the image of a ready one elsewhere",
		Long:    "Give an app the image of a ready one elsewhere. Nothing else of it changes.",
		Example: "  berth promote web --from staging -e prod\n  berth promote web --from dev/web-canary -e dev",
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
	return a.verb(command, done, func(ctx context.Context, name names.App) (*pb.AppService, error) {
		source, full := names.ParseApp(*from)
		if !full {
			environment, id, _ := strings.Cut(*from, "/")
			source = names.App{Environment: environment, ID: cmp.Or(id, name.ID)}
		}
		return s.API.PromoteAppService(ctx, &pb.PromoteAppServiceRequest{
			Environment: name.Environment, AppServiceId: name.ID, Source: source.String(), Message: a.Message, BreakGlass: a.BreakGlass, ValidateOnly: a.DryRun,
		})
	})
}
