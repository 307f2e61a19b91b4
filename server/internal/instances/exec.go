package instances

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/tunnel"
)

// maxCommandBytes leaves room to escape the command in the URL by which Kubernetes takes it.
const maxCommandBytes = 32 << 10

func allowsExec(t target) error {
	if t.environment.GetPolicy().GetAllowExec() {
		return nil
	}
	return apierror.Define(pb.Failure_POLICY_VIOLATION, fmt.Sprintf(
		"%s allows neither exec nor port-forward; an admin can run berth environment update %s --policy allowExec=true",
		t.environment.GetName(), names.ID(t.environment.GetName())))
}

func checkCommand(command []string) error {
	switch whole := strings.Join(command, " "); {
	case command[0] == "":
		return spec.Invalid("command", "must begin with a program")
	case len(whole) > maxCommandBytes:
		return spec.Invalid("command", "must be at most 32 KiB in all; pass a long script as input")
	case strings.ContainsRune(whole, 0):
		return spec.Invalid("command", "must not hold a NUL character")
	}
	return nil
}

func (s *service) Exec(stream pb.Instances_ExecServer) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	if err := checkCommand(request.GetCommand()); err != nil {
		return err
	}
	return s.session(stream.Context(), request, allowsExec, func(ctx context.Context, t target) error {
		started := new(pb.ExecResponse)
		line, err := s.start(ctx, t, &pb.ExecQuery{App: t.reference(), Request: request}, started)
		if err != nil {
			return err
		}
		defer line.Close()
		if request.GetValidateOnly() {
			return stream.Send(started)
		}
		where := started.GetStarted()
		// The summary reaches viewers and chat rooms, so it names only the program.
		program, _, _ := strings.Cut(request.GetCommand()[0], " ")
		if err := s.store.RecordSession(ctx, gate.CallOf(ctx).Origin(request), t.app, &pb.Event{
			Type: pb.Event_EXEC, Instance: where.GetInstance(), Container: where.GetContainer(), Command: request.GetCommand(),
			Summary: fmt.Sprintf("Ran %s in container %s of %s.", spec.Clip(program), where.GetContainer(), where.GetInstance()),
		}); err != nil {
			return err
		}
		return relay(ctx, stream, line, request, started, func(next *pb.ExecRequest) proto.Message { return next.GetInput() })
	})
}

func (s *service) PortForward(stream pb.Instances_PortForwardServer) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	return s.session(stream.Context(), request, allowsExec, func(ctx context.Context, t target) error {
		started := new(pb.PortForwardResponse)
		line, err := s.start(ctx, t, &pb.PortForwardQuery{App: t.reference(), Request: request}, started)
		if err != nil {
			return err
		}
		defer line.Close()
		if request.GetValidateOnly() {
			return stream.Send(started)
		}
		where := started.GetStarted()
		if err := s.store.RecordSession(ctx, gate.CallOf(ctx).Origin(request), t.app, &pb.Event{
			Type: pb.Event_PORT_FORWARD, Instance: where.GetInstance(), Port: where.GetPort(),
			Summary: fmt.Sprintf("Connected to port %d of %s.", where.GetPort(), where.GetInstance()),
		}); err != nil {
			return err
		}
		return relay(ctx, stream, line, request, started, func(next *pb.PortForwardRequest) proto.Message {
			return &pb.PortForwardRequest{Data: next.GetData()}
		})
	})
}

type opening interface {
	proto.Message
	GetStarted() *pb.InstanceTarget
}

// start has the cluster choose a pod. The cluster then waits for a first message, so nothing runs before it is on record.
func (s *service) start(ctx context.Context, t target, query proto.Message, started opening) (*tunnel.Tunnel, error) {
	line, err := s.tunnels.Open(ctx, t.cluster(), query)
	if err != nil {
		return nil, err
	}
	if err := line.Expect(started); err != nil {
		line.Close()
		return nil, err
	}
	if where := started.GetStarted(); where != nil {
		where.Instance, where.Container = clipName(where.GetInstance()), clipName(where.GetContainer())
	}
	return line, nil
}

// clipName keeps a cluster from filling the history. No true name is longer.
func clipName(name string) string { return strings.ToValidUTF8(name[:min(len(name), 253)], "") }

var errChunkTooLarge = apierror.Define(pb.Failure_TOO_LARGE, "a message is over 1 MiB; send the input in smaller pieces")

// relay copies messages both ways until the cluster has no more. input picks what to pass on of each of the caller's.
func relay[Request, Response any, Reply interface {
	*Response
	proto.Message
}](ctx context.Context, stream grpc.BidiStreamingServer[Request, Response], line *tunnel.Tunnel, first *Request, started Reply, input func(*Request) proto.Message) error {
	if err := stream.Send(started); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// Nothing interrupts the caller's stream but the handler's return, so this is not waited for.
	go func() {
		if err := sendInput(stream, line, first, input); err != nil {
			fail(err)
			line.Close()
		}
	}()
	for {
		reply := Reply(new(Response))
		err := line.Recv(reply)
		if err == nil {
			err = stream.Send(reply)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return err
		}
	}
}

// sendInput ignores a failure of the tunnel, as the reader of its replies learns why.
func sendInput[Request, Response any](stream grpc.BidiStreamingServer[Request, Response], line *tunnel.Tunnel, next *Request, input func(*Request) proto.Message) (err error) {
	for ; err == nil; next, err = stream.Recv() {
		message := input(next)
		if proto.Size(message) > spec.MaxRequestBytes {
			return errChunkTooLarge
		}
		if line.Send(message) != nil {
			return nil
		}
	}
	if errors.Is(err, io.EOF) {
		_ = line.CloseSend()
		return nil
	}
	return err
}
