package gate

import (
	"context"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/emptypb"

	"berth.dev/berth/server/internal/access"
)

// Reserve is for REST, which has to read a body before it can make the call. It
// refuses a caller who has no good token, and counts one who has until release.
func (g *Gate) Reserve(ctx context.Context, method string, authorization []string) (release func(), err error) {
	ctx = metadata.NewIncomingContext(ctx, metadata.MD{"authorization": authorization})
	caller, err := g.Auth.Authenticate(ctx, bearerToken(ctx))
	if err == nil {
		release, err = g.Limits.Work(caller)
	}
	if err != nil {
		_, _, end := g.begin(ctx, method)
		return nil, end(err)
	}
	return release, nil
}

// takeSlot counts a call that the server works on, until release.
func (g *Gate) takeSlot(caller *access.Caller) (release func(), err error) {
	releaseOwn, err := g.Limits.Work(caller)
	if err != nil {
		return nil, err
	}
	// A queue would only make every caller slow.
	if !g.inFlight.TryAcquire(1) {
		releaseOwn()
		return nil, errOverloaded
	}
	return func() {
		g.inFlight.Release(1)
		releaseOwn()
	}, nil
}

// AwaitParser has large requests take turns on half of the cores until done. That bounds
// the memory that they need while they are decoded, and leaves small ones the other half.
func (g *Gate) AwaitParser(ctx context.Context, size int) (done func(), err error) {
	if size <= 16<<10 {
		return func() {}, nil
	}
	if err := g.parsers.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return func() { g.parsers.Release(1) }, nil
}

// receiveBytes returns the next message undecoded. A message with no fields keeps all that it is sent.
func receiveBytes(receive func(any) error) ([]byte, error) {
	var message emptypb.Empty
	err := receive(&message)
	return message.ProtoReflect().GetUnknown(), err
}
