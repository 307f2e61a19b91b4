package apps

import (
	"context"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/store"
)

func (s *appServices) PromoteAppService(ctx context.Context, request *pb.PromoteAppServiceRequest) (*pb.AppService, error) {
	name, _ := names.ParseApp(request.GetSource()) // Validation has seen to its form.
	if name == gate.AppName(request) {
		return nil, spec.Invalid("source", "is the app itself; name the one to copy the image from")
	}
	return s.revise(ctx, request, request.GetEtag(), func(basis store.Basis) (*pb.AppService, error) {
		source, err := basis.Read.GetApp(ctx, name)
		if err != nil {
			return nil, err
		}
		proof, err := lifecycle.Prove(source, request.GetSourceRevision(), basis.Read.History(ctx, source))
		if err != nil {
			return nil, err
		}
		return proof.ApplyTo(basis.App), nil
	})
}
