package server

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/version"
)

type identity struct {
	pb.UnimplementedIdentityServer
	config Config
}

func (s *identity) GetCaller(ctx context.Context, _ *pb.GetCallerRequest) (*pb.Caller, error) {
	caller := callOf(ctx).caller
	shown := &pb.Caller{Actor: caller.Actor, Grants: caller.Grants}
	if !caller.Expiry.IsZero() {
		shown.ExpireTime = timestamppb.New(caller.Expiry)
	}
	return shown, nil
}

func (s *identity) GetLoginOptions(context.Context, *pb.GetLoginOptionsRequest) (*pb.LoginOptions, error) {
	return &pb.LoginOptions{Open: s.config.NoAuth, Issuers: s.config.OIDC.LoginIssuers(), ServerVersion: version.String()}, nil
}
