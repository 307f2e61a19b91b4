package apps

import (
	"context"
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/store"
)

var errSourceNotReady = apierror.Define(pb.Failure_SOURCE_NOT_READY, "only an image that has proved itself can be promoted")

func (s *appServices) PromoteAppService(ctx context.Context, request *pb.PromoteAppServiceRequest) (*pb.AppService, error) {
	name, _ := names.ParseApp(request.GetSource()) // Validation has seen to its form.
	if name == gate.AppName(request) {
		return nil, spec.Invalid("source", "is the app itself; name the one to copy the image from")
	}
	return s.revise(ctx, request, request.GetEtag(), func(basis store.Basis) (*pb.AppService, error) {
		source, err := provenApp(ctx, basis.Read, name)
		if err != nil {
			return nil, err
		}
		return spec.Promote(basis.App, source), nil
	})
}

// provenApp returns an app that is ready, and not just because it has no pods.
func provenApp(ctx context.Context, read store.Reader, name names.App) (*pb.AppService, error) {
	app, err := read.App(ctx, name)
	if err != nil {
		return nil, err
	}
	if state := app.GetStatus().GetState(); state != pb.AppServiceStatus_READY {
		return nil, fmt.Errorf("%w, and %s is %s; wait until it is READY", errSourceNotReady, name, state)
	}
	proof, err := read.LastGoodRevision(ctx, app, func(earlier *pb.AppServiceSpec) bool { return earlier.GetImage() == app.GetSpec().GetImage() })
	if err == nil && proof == nil {
		err = fmt.Errorf("%w, and %s has run it on no pod; scale it up", errSourceNotReady, name)
	}
	return app, err
}
