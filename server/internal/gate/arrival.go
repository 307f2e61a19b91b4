package gate

import (
	"context"
	"time"

	"google.golang.org/grpc/tap"
)

type arrivalKey struct{}

// awaitArrival ends a gRPC call whose request does not arrive in time. Until it
// has, the call counts against no limit on calls at once.
func awaitArrival(timeout time.Duration) tap.ServerInHandle {
	return func(ctx context.Context, _ *tap.Info) (context.Context, error) {
		ctx, cancel := context.WithCancel(ctx)
		return context.WithValue(ctx, arrivalKey{}, time.AfterFunc(timeout, cancel)), nil
	}
}

func arrived(ctx context.Context) {
	if timer, ok := ctx.Value(arrivalKey{}).(*time.Timer); ok {
		timer.Stop()
	}
}
