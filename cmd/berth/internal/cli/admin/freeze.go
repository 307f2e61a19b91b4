package admin

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

func (e environments) freeze() *cobra.Command {
	command := &cobra.Command{
		Use: "freeze ID", Short: "Keep an environment's apps as they are",
		Long:    "Keep an environment's apps as they are. They can still be rolled back, scaled and paused, and an admin can write with --break-glass.",
		Example: "  berth environment freeze prod -m 'Black Friday' --until 4d",
	}
	message := command.Flags().StringP("message", "m", "", "why, as `text` for whoever has a write refused")
	until := command.Flags().String("until", "", "when the freeze ends by itself, as a `time`: 90m, 4d, 2026-01-31 or 2026-01-31T12:00:00Z")
	return e.write(command, "frozen", func(ctx context.Context, at address, dryRun bool) (*pb.Environment, error) {
		request := &pb.FreezeEnvironmentRequest{EnvironmentId: at.id, Message: *message, ValidateOnly: dryRun}
		if *until != "" {
			end, err := session.ParseTime("--until", *until, time.Now().Add)
			if err != nil {
				return nil, err
			}
			request.ExpireTime = timestamppb.New(end)
		}
		return e.s.API.FreezeEnvironment(ctx, request)
	})
}

func (e environments) unfreeze() *cobra.Command {
	command := &cobra.Command{Use: "unfreeze ID", Short: "End a freeze"}
	message := command.Flags().StringP("message", "m", "", "why, as `text` for the history")
	return e.write(command, "unfrozen", func(ctx context.Context, at address, dryRun bool) (*pb.Environment, error) {
		return e.s.API.UnfreezeEnvironment(ctx, &pb.UnfreezeEnvironmentRequest{EnvironmentId: at.id, Message: *message, ValidateOnly: dryRun})
	})
}

func frozen(environment *pb.Environment) string {
	switch end := environment.GetFreeze().GetExpireTime(); {
	case !environment.GetPolicy().GetFrozen():
		return ""
	case end != nil:
		return "ends " + view.Relative(end)
	default:
		return "yes"
	}
}
