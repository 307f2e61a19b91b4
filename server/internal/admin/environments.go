package admin

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

type environments struct {
	pb.UnimplementedEnvironmentsServer
	store *store.Store
	auth  *access.Authenticator
}

func (s *environments) CreateEnvironment(ctx context.Context, request *pb.CreateEnvironmentRequest) (*pb.Environment, error) {
	id, body := request.GetEnvironmentId(), request.GetEnvironment()
	if err := rpc.CheckName(body, names.Environment(id)); err != nil {
		return nil, err
	}
	body.Namespace = cmp.Or(body.GetNamespace(), id)
	return s.write(ctx, request, id, "", rpc.Creating(new(pb.Environment), body))
}

func (s *environments) GetEnvironment(ctx context.Context, request *pb.GetEnvironmentRequest) (*pb.Environment, error) {
	environment, err := s.store.GetEnvironment(ctx, request.GetEnvironmentId())
	if err != nil {
		return nil, err
	}
	return environment, s.store.ShowUsage(ctx, environment)
}

func (s *environments) ListEnvironments(ctx context.Context, request *pb.ListEnvironmentsRequest) (*pb.ListEnvironmentsResponse, error) {
	page, err := s.store.ListEnvironments(ctx, gate.CallOf(ctx).Caller.Visibility(), request.GetFilter(), rpc.Page(request))
	if err == nil {
		err = s.store.ShowUsage(ctx, page.Items...)
	}
	return &pb.ListEnvironmentsResponse{Environments: page.Items, NextPageToken: page.NextToken}, err
}

func (s *environments) UpdateEnvironment(ctx context.Context, request *pb.UpdateEnvironmentRequest) (_ *pb.Environment, err error) {
	id, patch := request.GetEnvironmentId(), request.GetEnvironment()
	if request.UpdateMask, err = rpc.CheckPatch(patch, names.Environment(id), request.GetUpdateMask()); err != nil {
		return nil, err
	}
	return s.write(ctx, request, id, patch.GetEtag(), rpc.Existing(names.Environment(id), func(stored *pb.Environment) (*pb.Environment, error) {
		next, err := spec.Merge(stored, patch, request.GetUpdateMask().GetPaths())
		if err != nil {
			return nil, err
		}
		spec.KeepFreeze(stored, next, patch, request.GetUpdateMask().GetPaths())
		next.Namespace = cmp.Or(next.GetNamespace(), id)
		if err := spec.CheckImmutable(stored, next); err != nil {
			return nil, err
		}
		return next, spec.Validate(next)
	}))
}

func (s *environments) DeleteEnvironment(ctx context.Context, request *pb.DeleteEnvironmentRequest) (*pb.Environment, error) {
	id := request.GetEnvironmentId()
	return s.write(ctx, request, id, request.GetEtag(), rpc.Existing(names.Environment(id), func(stored *pb.Environment) (*pb.Environment, error) {
		if err := gate.CallOf(ctx).Caller.CheckDelete(stored); err != nil || stored.GetPreview() == nil {
			return nil, err
		}
		next := proto.CloneOf(stored)
		next.DeleteTime = cmp.Or(stored.GetDeleteTime(), timestamppb.Now())
		return next, nil
	}))
}

func (s *environments) write(ctx context.Context, request rpc.WriteRequest, id, etag string, verb store.Verb[*pb.Environment]) (*pb.Environment, error) {
	return rpc.Commit(ctx, request, etag, func(w store.Write) (store.Result[*pb.Environment], error) {
		return s.store.WriteEnvironment(ctx, w, id, verb)
	})
}
