package admin

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/server/internal/gate"
)

type identity struct {
	pb.UnimplementedIdentityServer
	login *pb.LoginOptions
}

func (s *identity) GetCaller(ctx context.Context, _ *pb.GetCallerRequest) (*pb.Caller, error) {
	caller := gate.CallOf(ctx).Caller
	shown := &pb.Caller{Actor: caller.Actor, Grants: caller.Grants}
	if !caller.Expiry.IsZero() {
		shown.ExpireTime = timestamppb.New(caller.Expiry)
	}
	return shown, nil
}

func (s *identity) GetLoginOptions(context.Context, *pb.GetLoginOptionsRequest) (*pb.LoginOptions, error) {
	return s.login, nil
}
