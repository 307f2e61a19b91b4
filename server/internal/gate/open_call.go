package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/access"
)

// holdOpen runs a call that may last, and ends it when the server stops or the
// caller loses the right to it.
func (g *Gate) holdOpen(ctx context.Context, request proto.Message, run func(context.Context) error) error {
	release, err := g.Limits.Stream(CallOf(ctx).Caller)
	if err != nil {
		return err
	}
	defer release()
	CallOf(ctx).staysOpen = true
	openStreams.Inc()
	defer openStreams.Dec()
	ctx, end := untilShutdown(ctx, g.serving)
	defer end(nil)
	go func() { end(g.supervise(ctx, request)) }()
	if err = run(ctx); errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// supervise returns once a call should end, with the reason.
func (g *Gate) supervise(ctx context.Context, request proto.Message) error {
	ticker := time.NewTicker(g.Recheck)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		// A database or an issuer that is away takes no one's rights.
		if err := g.reauthorize(ctx, request); errors.Is(err, access.ErrUnauthenticated) || errors.Is(err, access.ErrDenied) {
			return err
		}
	}
}

func (g *Gate) reauthorize(ctx context.Context, request proto.Message) error {
	c := CallOf(ctx)
	if err := c.Caller.CheckExpiry(); err != nil {
		return err
	}
	caller, err := g.Auth.Authenticate(ctx, bearerToken(ctx))
	if err != nil {
		return err
	}
	role, err := g.authorize(ctx, caller, request)
	if err == nil && role < c.Role {
		err = fmt.Errorf("%s %w any longer as %s; call again", caller.Actor, access.ErrDenied, c.Role)
	}
	return err
}

// untilShutdown returns a context for a call that would otherwise keep a
// stopping server alive.
func untilShutdown(ctx, serving context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(serving, func() { cancel(errShuttingDown) })
	return ctx, func(cause error) {
		stop()
		cancel(cause)
	}
}

func newRequest(method string) (proto.Message, error) {
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(method[1:], "/", ".")))
	descriptor, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return nil, fmt.Errorf("find method %s: %w", method, err)
	}
	input, err := protoregistry.GlobalTypes.FindMessageByName(descriptor.Input().FullName())
	if err != nil {
		return nil, err
	}
	return input.New().Interface(), nil
}

// gatedStream gives a handler the gate's context, and the message that the gate has read.
type gatedStream struct {
	grpc.ServerStream
	ctx   context.Context
	first proto.Message
}

func (s *gatedStream) Context() context.Context { return s.ctx }

// SendMsg sends nothing once the call should have ended. A caller who stops reading
// holds the handler in a send, and could otherwise collect later writes at leisure.
func (s *gatedStream) SendMsg(message any) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	return s.ServerStream.SendMsg(message)
}

// maxStreamedValues has room for a report that holds several whole specs.
const maxStreamedValues = 5 * spec.MaxValues

func (s *gatedStream) RecvMsg(into any) error {
	if first := s.first; first != nil {
		s.first = nil
		proto.Merge(into.(proto.Message), first)
		return nil
	}
	data, err := receiveBytes(s.ServerStream.RecvMsg)
	if err != nil {
		return err
	}
	return spec.ParseProto(data, into.(proto.Message), maxStreamedValues)
}
