package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

var apps = &kind[*pb.AppService]{
	name: "app", pattern: "environments/ENVIRONMENT/appServices/NAME",
	outputs: []output{{path: "uid", fixed: true}, {path: "generation"}, {path: "status.state"}, {path: "status.addresses"}, {path: "status.image_digest"}},
	shared: []sharedInput{{
		paths:  []string{"spec.replicas", "spec.autoscaling"},
		advice: "An app whose configuration has neither replicas nor autoscaling keeps the scale that it has, and its autoscaler. To change that, set one of them.",
	}},
	options: map[string]schema.Attribute{
		"wait":           schema.BoolAttribute{Optional: true, Description: "Whether an apply waits for the rollout, and fails if that does; by default true."},
		"timeout":        timeoutOption,
		"orphan":         schema.BoolAttribute{Optional: true, Description: "Whether destroying the app leaves its objects running, no longer managed by Berth."},
		"delete_storage": schema.BoolAttribute{Optional: true, Description: "Whether destroying or replacing the app deletes its storage too."},
	},
	get: getApp,
	create: func(ctx context.Context, api *client.Client, w write[*pb.AppService]) (*pb.AppService, error) {
		return api.CreateAppService(ctx, &pb.CreateAppServiceRequest{Environment: w.environment(), AppServiceId: w.id(), AppService: w.body, ValidateOnly: w.dryRun})
	},
	update: func(ctx context.Context, api *client.Client, w write[*pb.AppService]) (*pb.AppService, error) {
		return api.ApplyAppService(ctx, &pb.ApplyAppServiceRequest{Environment: w.environment(), AppServiceId: w.id(), AppService: w.body, ValidateOnly: w.dryRun})
	},
	remove: removeApp,
	await: func(ctx context.Context, api *client.Client, _ write[*pb.AppService], written *pb.AppService) (*pb.AppService, error) {
		return api.WaitReady(ctx, written)
	},
	due: awaitsRollout,
}

func getApp(ctx context.Context, api *client.Client, name string) (*pb.AppService, error) {
	switch app, err := api.GetAppService(ctx, &pb.GetAppServiceRequest{AppServiceId: name}); {
	case app.GetDeleteTime() != nil:
		return nil, errGone
	case app.GetRedacted():
		return nil, errors.New("a viewer does not get the whole spec, so what is left out would look like drift; use the token of a deployer")
	default:
		return app, err
	}
}

// awaitsRollout keeps a failed apply from passing just because it is run again, when the state has the new spec already.
func awaitsRollout(ctx context.Context, api *client.Client, w write[*pb.AppService]) (bool, error) {
	if isOff(w.planned, "wait") || text(w.prior, "state") == pb.AppServiceStatus_READY.String() {
		return false, nil
	}
	app, err := getApp(ctx, api, text(w.prior, "id"))
	return app.GetStatus().GetState() == pb.AppServiceStatus_FAILED || app.GetStatus().GetReadyGeneration() < app.GetRolloutGeneration(), err
}

// removeApp always waits, since until the cluster confirms, the name is taken and the environment cannot be deleted.
func removeApp(ctx context.Context, api *client.Client, state tftypes.Value) error {
	app, err := api.DeleteAppService(ctx, &pb.DeleteAppServiceRequest{
		AppServiceId: text(state, "id"), Uid: text(state, "uid"), Orphan: isOn(state, "orphan"), DeleteStorage: isOn(state, "delete_storage"),
	})
	if err != nil {
		return err
	}
	_, err = api.WaitReady(ctx, app)
	if ended, ok := errors.AsType[*client.RolloutError](err); ok && ended.Outcome == pb.WaitAppServiceResponse_DELETED {
		return nil
	}
	return fmt.Errorf("it is deleted in Berth, but its cluster has not confirmed that: %w", err)
}
