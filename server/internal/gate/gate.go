// Package gate is what every call of Berth's own services passes: authentication, limits,
// authorization and validation on the way in, and the mapping of errors on the way out.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/restore"
	"berth.dev/berth/store"
)

// Config configures the gate. The server's own Config explains the numbers.
type Config struct {
	Store                *store.Store
	Auth                 *access.Authenticator
	Limits               *access.Limits
	Restores             *restore.Monitor
	MaxInFlight          int
	Recheck, BodyTimeout time.Duration
	Log                  *slog.Logger
}

// Gate registers services on a gRPC server so that their calls pass it.
type Gate struct {
	Config
	Server            *grpc.Server
	serving           context.Context
	inFlight, parsers *semaphore.Weighted
	refusals          *refusalBudget
}

// New returns a gate with a new server. Calls that stay open end with serving.
func New(serving context.Context, config Config, options ...grpc.ServerOption) *Gate {
	g := &Gate{
		Config: config, serving: serving, refusals: newRefusalBudget(),
		inFlight: semaphore.NewWeighted(int64(cmp.Or(config.MaxInFlight, math.MaxInt32))),
		parsers:  semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2))),
	}
	g.Server = grpc.NewServer(append(options, grpc.InTapHandle(awaitArrival(config.BodyTimeout)), grpc.StreamInterceptor(g.stream))...)
	return g
}

// RegisterService wraps each unary method. An interceptor would not do, as gRPC
// decodes a request before it calls one, whoever has sent it.
func (g *Gate) RegisterService(service *grpc.ServiceDesc, implementation any) {
	gated := *service
	gated.Methods = slices.Clone(service.Methods)
	for i, method := range service.Methods {
		gated.Methods[i].Handler = g.unary("/"+service.ServiceName+"/"+method.MethodName, method.Handler)
	}
	g.Server.RegisterService(&gated, implementation)
}

func (g *Gate) unary(method string, handler grpc.MethodHandler) grpc.MethodHandler {
	return func(server any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (response any, err error) {
		err = g.guard(ctx, method, func(ctx context.Context) error {
			data, err := receiveBytes(receive)
			if arrived(ctx); err != nil {
				return err
			}
			var around grpc.UnaryServerInterceptor
			if strings.Contains(method, "/Wait") {
				around = g.wait
			} else {
				release, err := g.takeSlot(CallOf(ctx).Caller)
				if err != nil {
					return err
				}
				defer release()
			}
			response, err = handler(server, ctx, func(request any) error { return g.admit(ctx, data, request.(proto.Message)) }, around)
			return err
		})
		return response, err
	}
}

func (g *Gate) wait(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	err = g.holdOpen(ctx, request.(proto.Message), func(ctx context.Context) (err error) {
		response, err = handler(ctx, request)
		return err
	})
	return response, err
}

func (g *Gate) stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	if strings.HasPrefix(info.FullMethod, "/grpc.") { // Health and reflection are open to all.
		arrived(stream.Context())
		ctx, stop := untilShutdown(stream.Context(), g.serving)
		defer stop(nil)
		return handler(server, &gatedStream{ServerStream: stream, ctx: ctx})
	}
	return g.guard(stream.Context(), info.FullMethod, func(ctx context.Context) error {
		// The first message says what the call is about, so it is read ahead of the handler.
		data, err := receiveBytes(stream.RecvMsg)
		if arrived(ctx); err != nil {
			return IgnoreEOF(err)
		}
		request, err := newRequest(info.FullMethod)
		if err != nil {
			return err
		}
		if err := g.admit(ctx, data, request); err != nil {
			return err
		}
		return g.holdOpen(ctx, request, func(ctx context.Context) error {
			return handler(server, &gatedStream{ServerStream: stream, ctx: ctx, first: request})
		})
	})
}

// guard runs a call with its caller known and counted, and turns its error into a status.
func (g *Gate) guard(ctx context.Context, method string, run func(context.Context) error) (err error) {
	ctx, c, end := g.begin(ctx, method)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		c.identify(ctx, nil)
		arrived(ctx)
		err = end(err)
		g.auditRefusal(ctx, c, err)
	}()
	if access.NeedsNoToken(method) {
		return run(ctx)
	}
	if c.Caller, err = g.Auth.Authenticate(ctx, bearerToken(ctx)); err != nil {
		return err
	}
	if method == pb.Tunnels_Attach_FullMethodName {
		// Other callers cause these, and must not use up the limits that the cluster's Sync needs.
		apart := *c.Caller
		apart.ID += " tunnels"
		c.Caller = &apart
	}
	if err := g.Limits.Call(c.Caller); err != nil {
		return err
	}
	return run(ctx)
}

// admit decodes a request and decides on it. It authorizes before it validates, so that an
// outsider learns nothing. It runs for a repeated key as for the first, before the store is asked.
func (g *Gate) admit(ctx context.Context, data []byte, request proto.Message) error {
	if len(data) > spec.MaxRequestBytes {
		return spec.ErrRequestTooLarge
	}
	done, err := g.AwaitParser(ctx, len(data))
	if err != nil {
		return err
	}
	defer done()
	if err := spec.ParseProto(data, request, spec.MaxValues); err != nil {
		return err
	}
	c := CallOf(ctx)
	c.request = request
	if c.identify(ctx, request); !access.NeedsNoToken(c.method) {
		if c.Role, err = g.authorize(ctx, c.Caller, request); err != nil {
			return err
		}
	}
	if c.method == pb.SyncService_Sync_FullMethodName || c.method == pb.Tunnels_Attach_FullMethodName {
		return nil // Not held to strict input: a reconciler may be newer than the server.
	}
	if err := spec.Validate(request); err != nil {
		return err
	}
	if request, ok := request.(AppRequest); ok {
		c.app = AppName(request).String()
	}
	return nil
}

func (g *Gate) authorize(ctx context.Context, caller *access.Caller, request proto.Message) (access.Role, error) {
	if err := g.Restores.Check(ctx, caller, request); err != nil {
		return access.None, err
	}
	return access.Authorize(ctx, g.Store, caller, CallOf(ctx).method, request)
}
