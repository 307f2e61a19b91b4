package admin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/preview"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/apps"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/server/internal/tunnel"
	"berth.dev/berth/store"
)

func (s *environments) ForkEnvironment(ctx context.Context, request *pb.ForkEnvironmentRequest) (*pb.Environment, error) {
	caller, id := gate.CallOf(ctx).Caller, request.GetEnvironmentId()
	reserved, err := s.isReserved(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	return rpc.Commit(ctx, request, "", func(w store.Write) (store.Result[*pb.Environment], error) {
		return s.store.Fork(ctx, w, request.GetEnvironment(), id, func(basis store.ForkBasis) (*pb.Environment, []store.AppWrite, error) {
			next, err := nextPreview(basis, request, caller, reserved)
			if err != nil {
				return nil, nil, err
			}
			copies, err := preview.Apps(basis.Source, basis.SourceApps, request)
			next.Preview.Apps = slices.Sorted(maps.Keys(copies))
			return next, copying(ctx, w, id, copies, basis.Stored.GetPreview().GetApps()), err
		})
	})
}

// isReserved reports whether someone else has a grant that names an environment. That grant would
// open a preview of that id to them, and the preview would take the id of an environment that is planned.
func (s *environments) isReserved(ctx context.Context, caller *access.Caller, id string) (bool, error) {
	if caller.RoleIn(&pb.Environment{Name: names.Environment(id)}) >= access.Deployer {
		return false, nil
	}
	tokens, err := s.store.AllTokens(ctx)
	return slices.ContainsFunc(append(s.auth.Rules(), holdersOf(tokens)...), func(holder *pb.Holder) bool {
		return slices.ContainsFunc(holder.GetGrants(), func(grant *pb.Grant) bool { return grant.GetEnvironment() == id })
	}), err
}

func nextPreview(basis store.ForkBasis, request *pb.ForkEnvironmentRequest, caller *access.Caller, reserved bool) (*pb.Environment, error) {
	if err := preview.CheckSource(basis.Source); err != nil {
		return nil, err
	}
	life, err := preview.Life(basis.Source, request.GetTtl())
	stored, name := basis.Stored, names.Environment(request.GetEnvironmentId())
	switch {
	case err != nil:
		return nil, err
	case stored == nil && !reserved:
		stored = preview.New(basis.Source, request.GetEnvironmentId(), caller.Actor)
	case stored.GetPreview().GetSource() != request.GetEnvironment():
		return nil, fmt.Errorf("%s %w, or a grant names it, and it is no preview of %s; choose another id", name, store.ErrAlreadyExists, request.GetEnvironment())
	case stored.GetDeleteTime() != nil:
		return nil, fmt.Errorf("%s %w", name, store.ErrBeingDeleted)
	}
	next := preview.Follow(stored, basis.Source)
	if end := basis.Now.Add(life); end.After(next.GetExpireTime().AsTime()) || request.GetTtl() != nil {
		next.ExpireTime = timestamppb.New(end)
	}
	return next, nil
}

// copying returns the writes that bring a preview's apps in line with their copies. It deletes
// those that the last fork copied and the source no longer has, and leaves any that were added by hand.
func copying(ctx context.Context, w store.Write, environment string, copies map[string]*pb.AppService, earlier []string) (writes []store.AppWrite) {
	ids := slices.AppendSeq(slices.Clone(earlier), maps.Keys(copies))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		verb := func(basis store.Basis) (*pb.AppService, error) { return lifecycle.Discard(basis.App, basis.Now), nil }
		if copied := copies[id]; copied != nil {
			verb = copyOver(ctx, id, copied)
		}
		writes = append(writes, store.AppWrite{Name: names.App{Environment: environment, ID: id}, Verb: apps.Guarded(w, verb)})
	}
	return writes
}

// copyOver tells the way out when the source has come, in several steps, to a spec that its copy cannot reach in one.
func copyOver(ctx context.Context, id string, copied *pb.AppService) store.AppVerb {
	verb := apps.Admitted(ctx, id, func(basis store.Basis) (*pb.AppService, error) { return preview.Apply(basis.App, copied), nil })
	return func(basis store.Basis) (*pb.AppService, error) {
		next, err := verb(basis)
		if _, isInvalid := errors.AsType[spec.Violations](err); isInvalid && basis.App != nil && spec.Admit(nil, preview.Apply(nil, copied), nil) == nil && !errors.Is(err, spec.ErrPolicy) {
			err = fmt.Errorf("the preview's %s cannot follow its source, so delete the preview and make it again: %w", id, err)
		}
		return next, err
	}
}

// RemoveNamespace returns what has a deleted preview's cluster delete its namespace.
func RemoveNamespace(db *store.Store, tunnels *tunnel.Hub, log *slog.Logger) func(context.Context, *pb.Environment) error {
	return func(ctx context.Context, deleted *pb.Environment) error {
		if cluster, err := db.GetCluster(ctx, deleted.GetCluster()); err != nil || cluster.GetGone() {
			return err
		}
		request := &pb.RemoveNamespaceRequest{Namespace: deleted.GetNamespace(), Environment: names.ID(deleted.GetName())}
		switch err := tunnels.Call(ctx, deleted.GetCluster(), request, new(pb.RemoveNamespaceResponse)); {
		case errors.Is(err, tunnel.ErrDisconnected):
			return store.ErrNotYet
		case errors.Is(err, tunnel.ErrUnsupported):
			log.WarnContext(ctx, "a preview's namespace is left behind, as its cluster's reconciler is too old to delete it", "cluster", deleted.GetCluster(), "namespace", deleted.GetNamespace())
			return nil
		default:
			return err
		}
	}
}
