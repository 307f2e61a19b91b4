// Package gate is what every call of Berth's own services passes: authentication, limits,
// authorization and validation on the way in, and the mapping of errors on the way out.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/store"
)

// Config configures the gate. The server's own Config explains the numbers.
type Config struct {
	Store                *store.Store
	Auth                 *access.Authenticator
	Limits               *access.Limits
	MaxInFlight          int
	Recheck, BodyTimeout time.Duration
	Log                  *slog.Logger
}

type gate struct {
	Config
	serving  context.Context
	inFlight *semaphore.Weighted
}

// NewServer returns a gRPC server behind the gate. Calls that stay open end with serving.
func NewServer(serving context.Context, config Config, options ...grpc.ServerOption) *grpc.Server {
	g := &gate{config, serving, semaphore.NewWeighted(int64(cmp.Or(config.MaxInFlight, math.MaxInt32)))}
	return grpc.NewServer(append(options,
		grpc.InTapHandle(awaitArrival(config.BodyTimeout)), grpc.UnaryInterceptor(g.unary), grpc.StreamInterceptor(g.stream))...)
}

// isGRPCsOwn reports whether a method is health or reflection, which are open to all.
func isGRPCsOwn(method string) bool { return strings.HasPrefix(method, "/grpc.") }

func (g *gate) unary(ctx context.Context, message any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	arrived(ctx)
	if isGRPCsOwn(info.FullMethod) {
		return handler(ctx, message)
	}
	request, _ := message.(proto.Message)
	err = g.guard(ctx, info.FullMethod, request, func(ctx context.Context) (err error) {
		_, waits := request.(*pb.WaitAppServiceRequest)
		if !waits {
			release, err := g.Limits.Work(CallOf(ctx).Caller)
			if err != nil {
				return err
			}
			defer release()
			// A queue would only make every caller slow.
			if !g.inFlight.TryAcquire(1) {
				return errOverloaded
			}
			defer g.inFlight.Release(1)
		}
		if err := g.admit(ctx, request); err != nil {
			return err
		}
		if waits {
			return g.holdOpen(ctx, request, func(ctx context.Context) (err error) {
				response, err = handler(ctx, request)
				return err
			})
		}
		response, err = handler(ctx, request)
		return err
	})
	return response, err
}

func (g *gate) stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	if isGRPCsOwn(info.FullMethod) {
		arrived(stream.Context())
		ctx, stop := untilShutdown(stream.Context(), g.serving)
		defer stop(nil)
		return handler(server, &gatedStream{ServerStream: stream, ctx: ctx})
	}
	return g.guard(stream.Context(), info.FullMethod, nil, func(ctx context.Context) error {
		// The first message says what the call is about, so it is read ahead of the handler.
		request, err := receiveFirst(stream, info.FullMethod)
		if err != nil {
			return IgnoreEOF(err)
		}
		if err := g.admit(ctx, request); err != nil {
			return err
		}
		return g.holdOpen(ctx, request, func(ctx context.Context) error {
			return handler(server, &gatedStream{ServerStream: stream, ctx: ctx, first: request})
		})
	})
}

// guard runs a call with its caller known and counted, and turns its error into a status.
func (g *gate) guard(ctx context.Context, method string, request proto.Message, run func(context.Context) error) (err error) {
	c := &Call{method: method, id: requestID(ctx, request)}
	ctx, end := c.observe(context.WithValue(ctx, callKey{}, c), g.Log)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			err = ToStatus(ctx, g.Log, err)
		}
		end(err)
	}()
	if err := grpc.SetHeader(ctx, metadata.Pairs("request-id", c.id)); err != nil {
		return err
	}
	if access.NeedsNoToken(method) {
		return run(ctx)
	}
	if c.Caller, err = g.Auth.Authenticate(ctx, bearerToken(ctx)); err != nil {
		return err
	}
	if err := g.Limits.Call(c.Caller); err != nil {
		return err
	}
	return run(ctx)
}

// admit authorizes before it validates, so that an outsider learns nothing. It
// runs for a repeated key as for the first, before the store is asked.
func (g *gate) admit(ctx context.Context, request proto.Message) (err error) {
	if c := CallOf(ctx); !access.NeedsNoToken(c.method) {
		if c.Role, err = access.Authorize(ctx, g.Store, c.Caller, c.method, request); err != nil {
			return err
		}
	}
	if _, syncs := request.(*pb.SyncRequest); syncs {
		return nil // Not held to strict input: a reconciler may be newer than the server.
	}
	if proto.Size(request) > spec.MaxRequestBytes {
		return spec.ErrRequestTooLarge
	}
	if err := spec.Validate(request); err != nil {
		return err
	}
	if request, ok := request.(AppRequest); ok {
		CallOf(ctx).app = AppName(request).String()
	}
	return nil
}
