package server

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/internal/spec"
)

// gate is what every call of Berth's own services passes: authentication and
// validation on the way in, and the mapping of errors on the way out.
type gate struct {
	serving context.Context
	auth    authenticator
	log     *slog.Logger
}

// isPublic reports whether a method is gRPC's own health or reflection.
func isPublic(method string) bool { return strings.HasPrefix(method, "/grpc.") }

func (g *gate) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	if isPublic(info.FullMethod) {
		return handler(ctx, request)
	}
	err = g.guard(ctx, info.FullMethod, func(ctx context.Context) (err error) {
		if err := checkRequest(request); err != nil {
			return err
		}
		response, err = handler(ctx, request)
		return err
	})
	return response, err
}

func (g *gate) stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	ctx, cancel := untilShutdown(stream.Context(), g.serving)
	defer cancel()
	if isPublic(info.FullMethod) {
		return handler(server, &gatedStream{ServerStream: stream, ctx: ctx})
	}
	return g.guard(ctx, info.FullMethod, func(ctx context.Context) error {
		// Sync is not held to strict input: a reconciler may be newer than the server.
		return handler(server, &gatedStream{ServerStream: stream, ctx: ctx, check: !info.IsClientStream})
	})
}

func (g *gate) guard(ctx context.Context, method string, call func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			err = toStatus(ctx, g.log.With("method", method), err)
		}
	}()
	if ctx, err = g.auth.authenticate(ctx); err != nil {
		return err
	}
	return call(ctx)
}

func checkRequest(request any) error {
	message, ok := request.(proto.Message)
	if !ok {
		return fmt.Errorf("the request is a %T, not a protobuf message", request)
	}
	if proto.Size(message) > spec.MaxRequestBytes {
		return spec.ErrRequestTooLarge
	}
	return spec.Validate(message)
}

// untilShutdown returns a context for a call that would otherwise keep a
// stopping server alive.
func untilShutdown(ctx, serving context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(serving, func() { cancel(errShuttingDown) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

type gatedStream struct {
	grpc.ServerStream
	ctx   context.Context
	check bool
}

func (s *gatedStream) Context() context.Context { return s.ctx }

func (s *gatedStream) RecvMsg(request any) error {
	if err := s.ServerStream.RecvMsg(request); err != nil || !s.check {
		return err
	}
	return checkRequest(request)
}
