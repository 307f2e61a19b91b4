package apps

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

func scaleCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use:     "scale NAME [REPLICAS]",
		Short:   "Set how many pods an app runs",
		Long:    "Set how many pods an app runs, or the bounds of its autoscaling. A later apply that does not mention the scale keeps it.",
		Example: "  berth scale web 5\n  berth scale api --min 4 --max 20",
		Args:    numberOrFlag("replicas"),
	}
	a, flags := newAction(s, command), command.Flags()
	replicas := flags.Int32("replicas", 0, "the `number` of pods, in place of the argument")
	least := flags.Int32("min", 0, "the smallest `number` of pods of an autoscaled app")
	most := flags.Int32("max", 0, "the largest `number` of pods of an autoscaled app")
	command.MarkFlagsOneRequired("replicas", "min", "max")
	command.MarkFlagsMutuallyExclusive("replicas", "min")
	command.MarkFlagsMutuallyExclusive("replicas", "max")
	done := func(app *pb.AppService) string {
		if flags.Changed("replicas") {
			return fmt.Sprint("scaled to ", *replicas)
		}
		return "scaled to " + scale(app.GetSpec())
	}
	return a.verb(command, done, func(ctx context.Context, name names.App) (*pb.AppService, error) {
		if flags.Changed("replicas") {
			return s.API.ScaleAppService(ctx, &pb.ScaleAppServiceRequest{
				Environment: name.Environment, AppServiceId: name.ID, Replicas: replicas, Message: a.Message, ValidateOnly: a.DryRun,
			})
		}
		bounds, mask := new(pb.Autoscaling), new(fieldmaskpb.FieldMask)
		if flags.Changed("min") {
			bounds.MinReplicas, mask.Paths = least, append(mask.Paths, "spec.autoscaling.min_replicas")
		}
		if flags.Changed("max") {
			bounds.MaxReplicas, mask.Paths = *most, append(mask.Paths, "spec.autoscaling.max_replicas")
		}
		return a.setBounds(ctx, name, bounds, mask)
	})
}

// setBounds refuses an app that has no autoscaling, which the patch would turn on.
func (a *action) setBounds(ctx context.Context, name names.App, bounds *pb.Autoscaling, mask *fieldmaskpb.FieldMask) (*pb.AppService, error) {
	app, err := a.s.GetApp(ctx, name)
	if err != nil {
		return nil, err
	}
	if app.GetSpec().GetAutoscaling() == nil {
		return nil, fmt.Errorf("%s is not autoscaled; give a number of pods, or add spec.autoscaling with berth apply", name.ID)
	}
	return a.s.API.UpdateAppService(ctx, &pb.UpdateAppServiceRequest{
		Environment: name.Environment, AppServiceId: name.ID, UpdateMask: mask, Message: a.Message, ValidateOnly: a.DryRun,
		AppService: &pb.AppService{Etag: app.GetEtag(), Spec: &pb.AppServiceSpec{Autoscaling: bounds}},
	})
}
