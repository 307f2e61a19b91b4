package apps

import (
	"context"
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

// UndeleteAppService meets every rule that a create does. What ran before the delete may be against them by now.
func (s *appServices) UndeleteAppService(ctx context.Context, request *pb.UndeleteAppServiceRequest) (*pb.AppService, error) {
	return rpc.Commit(ctx, request, "", func(w store.Write) (store.Result[*pb.AppService], error) {
		return s.store.UndeleteApp(ctx, w, gate.AppName(request), func(basis store.Basis, deleted *pb.AppService) (*pb.AppService, error) {
			next, err := Guarded(w, Admitted(ctx, request.GetAppServiceId(), func(basis store.Basis) (*pb.AppService, error) {
				if basis.App != nil {
					return nil, fmt.Errorf("%s %w, so there is nothing to bring back", basis.App.GetName(), store.ErrAlreadyExists)
				}
				return lifecycle.Revive(deleted), nil
			}))(basis)
			if err != nil {
				return nil, err
			}
			next.Generation = deleted.GetGeneration() + 1
			next.RolloutGeneration = next.GetGeneration()
			return next, nil
		})
	})
}
