package apps

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/policy"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/restore"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

var errNotRecoverable = apierror.Define(pb.Failure_NOT_RECOVERABLE, "cannot be recovered yet")

type recovery struct {
	pb.UnimplementedRecoveryServer
	store    *store.Store
	log      *slog.Logger
	restores *restore.Monitor
}

func (s *recovery) GetRestore(ctx context.Context, _ *pb.GetRestoreRequest) (*pb.Restore, error) {
	return s.store.GetRestore(ctx)
}

func (s *recovery) AcceptRestore(ctx context.Context, request *pb.AcceptRestoreRequest) (*pb.Restore, error) {
	defer func() { _, _ = s.restores.Refresh(ctx) }() // If it fails, the next poll does the same.
	return rpc.Commit(ctx, request, request.GetEtag(), func(w store.Write) (store.Result[*pb.Restore], error) {
		return s.store.WriteRestore(ctx, w, rpc.Existing("restores/latest", func(stored *pb.Restore) (*pb.Restore, error) {
			next := proto.CloneOf(stored)
			next.Accepted = true
			return next, nil
		}))
	})
}

// RecoverAppService is not held to a freeze, as it changes nothing that runs.
func (s *recovery) RecoverAppService(ctx context.Context, request *pb.RecoverAppServiceRequest) (*pb.AppService, error) {
	return rpc.Commit(ctx, request, request.GetEtag(), func(w store.Write) (store.Result[*pb.AppService], error) {
		w.Message = "Recovered from what the cluster runs."
		return s.store.WriteApp(ctx, w, gate.AppName(request), recovering(ctx, gate.AppName(request)))
	})
}

func recovering(ctx context.Context, name names.App) store.AppVerb {
	return func(basis store.Basis) (*pb.AppService, error) {
		switch {
		case basis.App.GetDeleteTime() != nil:
			return nil, fmt.Errorf("%s %w", name, store.ErrBeingDeleted)
		case basis.App != nil && basis.App.GetLostWrite() == nil:
			return basis.App, nil
		}
		untracked, err := basis.Read.Untracked(ctx, basis.Environment, name.ID)
		if err != nil {
			return nil, err
		}
		if basis.App.GetLostWrite().GetDeleted() && untracked.GetIntent().GetAppService().GetSpec() == nil {
			// As an orphan, so that nothing is removed even if only the custom resource was deleted.
			next := proto.CloneOf(basis.App)
			next.DeleteTime, next.Deletion, next.LostWrite = timestamppb.New(basis.Now), &pb.Deletion{Orphan: true}, nil
			return next, nil
		}
		if err := checkUntracked(untracked, name, basis.Environment); err != nil {
			return nil, err
		}
		next, err := spec.Recover(basis.App, untracked.GetIntent().GetAppService())
		if err != nil {
			return nil, err
		}
		return next, policy.Check(basis.App, next, basis.Environment.GetPolicy())
	}
}

func checkUntracked(untracked *pb.Stray, name names.App, environment *pb.Environment) error {
	app, routing := untracked.GetIntent().GetAppService(), untracked.GetIntent().GetRouting()
	switch {
	case app.GetName() != name.String():
		return store.NotFound(fmt.Sprintf("a custom resource for %s in cluster %s", name, environment.GetCluster()))
	case untracked.GetFlaw() != "":
		return fmt.Errorf("%s %w: %s; apply the spec that should run", name, errNotRecoverable, untracked.GetFlaw())
	case len(app.GetSpec().GetRoutes()) > 0 && !spec.SameRouting(routing, environment.GetRouting()):
		return fmt.Errorf("%s %w: its routes are served by %s; set that as the environment's routing first", name, errNotRecoverable, describeRouting(routing))
	}
	return spec.CheckID(name.ID, app.GetSpec())
}

func describeRouting(routing *pb.Routing) string {
	switch gateway := routing.GetGateway(); {
	case gateway != nil:
		return fmt.Sprintf("gateway {name: %q, namespace: %q, sectionName: %q}", gateway.GetName(), gateway.GetNamespace(), gateway.GetSectionName())
	case routing.GetIngressClass() != "":
		return fmt.Sprintf("ingressClass %q", routing.GetIngressClass())
	default:
		return "the cluster's default Ingress class"
	}
}

func (s *recovery) PlanRecovery(ctx context.Context, request *pb.PlanRecoveryRequest) (*pb.PlanRecoveryResponse, error) {
	page, err := s.store.ListUntracked(ctx, request.GetClusterId(), rpc.Page(request))
	if err != nil {
		return nil, err
	}
	plan := &pb.PlanRecoveryResponse{NextPageToken: page.NextToken}
	for _, untracked := range page.Items {
		app := untracked.GetIntent().GetAppService()
		step := &pb.RecoveryStep{Name: app.GetName(), Image: app.GetSpec().GetImage(), WriteTime: app.GetUpdateTime()}
		if err := s.dryRun(ctx, request.GetClusterId(), untracked, step); err != nil {
			refusal := status.Convert(gate.ToStatus(ctx, s.log, err))
			if !gate.IsRefusal(refusal.Code()) {
				return nil, refusal.Err()
			}
			if app.GetLostWrite().GetDeleted() {
				continue // It has been recovered since the cluster told of it.
			}
			step.Action, step.Obstacle = pb.RecoveryStep_BLOCKED, refusal.Message()
		}
		if step.GetAction() != pb.RecoveryStep_ACTION_UNSPECIFIED {
			plan.Steps = append(plan.Steps, step)
		}
	}
	return plan, nil
}

// dryRun runs the very write that would recover an untracked app, and rolls it back.
func (s *recovery) dryRun(ctx context.Context, cluster string, untracked *pb.Stray, step *pb.RecoveryStep) error {
	namespace, id, _ := strings.Cut(untracked.GetKey(), "/")
	name, ok := names.ParseApp(step.GetName())
	if !ok || name.ID != id || spec.Validate(&pb.GetAppServiceRequest{Environment: name.Environment, AppServiceId: id}) != nil {
		return fmt.Errorf("%s %w: it is not named after its app; apply the spec that should run", untracked.GetKey(), errNotRecoverable)
	}
	switch environment, err := s.store.GetEnvironment(ctx, name.Environment); {
	case errors.Is(err, store.ErrNotFound):
		return fmt.Errorf("%w; create it with cluster %s and namespace %s", err, cluster, namespace)
	case err != nil:
		return err
	case environment.GetCluster() != cluster || environment.GetNamespace() != namespace:
		return fmt.Errorf("%s %w: it runs in namespace %s of cluster %s, which is not where %s is", name, errNotRecoverable, namespace, cluster, environment.GetName())
	}
	_, err := s.store.WriteApp(ctx, store.Write{Origin: store.Origin{Method: store.RecoverMethod}, ValidateOnly: true}, name, func(basis store.Basis) (*pb.AppService, error) {
		next, err := recovering(ctx, name)(basis)
		switch {
		case err != nil || next == basis.App:
		case basis.App == nil:
			step.Action = pb.RecoveryStep_CREATE
		case next.GetDeleteTime() != nil:
			step.Action = pb.RecoveryStep_DELETE
		default:
			step.Action, step.ChangedFields = pb.RecoveryStep_UPDATE, store.ChangedFields(basis.App, next)
		}
		return next, err
	})
	return err
}
