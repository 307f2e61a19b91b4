package admin

import (
	"context"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
)

func (s *environments) FreezeEnvironment(ctx context.Context, request *pb.FreezeEnvironmentRequest) (*pb.Environment, error) {
	id, end := request.GetEnvironmentId(), request.GetExpireTime()
	return s.write(ctx, request, id, request.GetEtag(), rpc.Existing(names.Environment(id), func(stored *pb.Environment) (*pb.Environment, error) {
		switch {
		case stored.GetPreview() != nil:
			return nil, spec.Invalid("environmentId", "is a preview, which ends when it expires and so cannot be frozen")
		case end != nil && (!end.IsValid() || !end.AsTime().After(time.Now())):
			return nil, spec.Invalid("expireTime", "must be in the future; leave it out to freeze until :unfreeze")
		}
		return spec.SetFreeze(stored, &pb.Freeze{Message: request.GetMessage(), Actor: gate.CallOf(ctx).Caller.Actor, ExpireTime: end}), nil
	}))
}

func (s *environments) UnfreezeEnvironment(ctx context.Context, request *pb.UnfreezeEnvironmentRequest) (*pb.Environment, error) {
	id := request.GetEnvironmentId()
	return s.write(ctx, request, id, request.GetEtag(), rpc.Existing(names.Environment(id), func(stored *pb.Environment) (*pb.Environment, error) {
		return spec.SetFreeze(stored, nil), nil
	}))
}
