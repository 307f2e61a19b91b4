package dev

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
)

func TestDevAllowsEverythingUnlessItsPolicyWasChanged(t *testing.T) {
	stored := func(policy *pb.Policy) *pb.Environment {
		return &pb.Environment{Name: "environments/dev", Policy: policy}
	}
	for environment, opened := range map[*pb.Environment]bool{
		nil:                                     true,
		stored(&pb.Policy{AllowPodPatch: true}): true,
		stored(&pb.Policy{AllowPodPatch: true, RequireResources: true}): false,
		stored(nil): true,
		{Name: "environments/dev", UpdateTime: timestamppb.Now()}: false,
	} {
		next, err := seedDev(environment)
		require.NoError(t, err)
		require.Equal(t, opened, next.GetPolicy().GetAllowPrivileged(), "%v", environment)
	}
}
