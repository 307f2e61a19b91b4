package apps

import (
	"context"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/canary"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/store"
)

// AdvanceCanary needs no approval at a manual step, as the change has had that. A way past its checks was not part of it.
func (s *appServices) AdvanceCanary(ctx context.Context, request *pb.AdvanceCanaryRequest) (*pb.AppService, error) {
	return s.revise(ctx, request, request.GetEtag(), func(basis store.Basis) (*pb.AppService, error) {
		if err := spec.Frozen(basis.Environment, "no canary can be advanced"); err != nil && !request.GetBreakGlass() {
			return nil, err
		}
		next, err := canary.Advance(basis.App, request.GetStep(), request.GetAll())
		if err == nil && (request.GetAll() || basis.App.GetStatus().GetCanary().GetState() != pb.CanaryStatus_WAITING) {
			err = gate.CallOf(ctx).Caller.CheckUnreviewed(basis.Environment, "ending a step that has not passed")
		}
		return next, err
	})
}

func (s *appServices) AbortCanary(ctx context.Context, request *pb.AbortCanaryRequest) (*pb.AppService, error) {
	return s.edit(ctx, request, request.GetEtag(), canary.Abort)
}
