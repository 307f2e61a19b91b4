package instances

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream" //nolint:staticcheck // The type of spdy.Upgrader is still from here.
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/client-go/util/exec"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/reconciler/internal/tunnel"
)

func (s *service) exec(ctx context.Context, query *pb.ExecQuery, stream *tunnel.Stream) error {
	request := query.GetRequest()
	release, err := s.admit(ctx, query.GetApp(), "exec")
	if err != nil {
		return err
	}
	defer release()
	pod, container, err := s.choose(ctx, query.GetApp(), request.GetInstance(), request.GetContainer())
	if err != nil {
		return err
	}
	if err := stream.Send(&pb.ExecResponse{Message: &pb.ExecResponse_Started{Started: &pb.InstanceTarget{Instance: pod.Name, Container: container}}}); err != nil {
		return err
	}
	first := new(pb.ExecInput)
	if err := stream.Recv(first); err != nil {
		return err
	}
	keyboard := newKeyboard(request.GetStdin())
	defer keyboard.stdin.Close()
	go keyboard.feed(first, stream)

	options := remotecommand.StreamOptions{Tty: request.GetTty(), TerminalSizeQueue: keyboard}
	options.Stdout = sender(func(data []byte) error {
		return stream.Send(&pb.ExecResponse{Message: &pb.ExecResponse_Stdout{Stdout: data}})
	})
	if !request.GetTty() {
		options.Stderr = sender(func(data []byte) error {
			return stream.Send(&pb.ExecResponse{Message: &pb.ExecResponse_Stderr{Stderr: data}})
		})
	}
	if request.GetStdin() {
		options.Stdin = keyboard.stdin
	}
	code, err := s.run(ctx, pod, container, request.GetCommand(), options)
	if err != nil {
		return err
	}
	return stream.Send(&pb.ExecResponse{Message: &pb.ExecResponse_ExitCode{ExitCode: int32(code)}})
}

func (s *service) run(ctx context.Context, pod Pod, container string, command []string, options remotecommand.StreamOptions) (code int, _ error) {
	address := s.kube.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{
			Container: container, Command: command, TTY: options.Tty, Stdin: options.Stdin != nil, Stdout: true, Stderr: options.Stderr != nil,
		}, scheme.ParameterCodec).URL()
	transport, upgrader, err := spdy.RoundTripperFor(s.config)
	if err != nil {
		return 0, err
	}
	witness := &witness{upgrader: upgrader}
	executor, err := remotecommand.NewSPDYExecutorForTransports(transport, witness, http.MethodPost, address)
	if err != nil {
		return 0, err
	}
	err = executor.StreamWithContext(ctx, options)
	exit, exited := errors.AsType[exec.CodeExitError](err)
	switch {
	case exited:
		return exit.Code, nil
	case err != nil:
		return 0, fmt.Errorf("the command could not be run in %s: %w", pod.Name, err)
	case !witness.heardEnd.Load():
		return 0, fmt.Errorf("the connection to %s broke, so it is not known how the command ended", pod.Name)
	}
	return 0, nil
}

// keyboard hands a command its input and the sizes of its terminal.
type keyboard struct {
	stdin *io.PipeReader
	typed *io.PipeWriter
	// sizes holds only the latest.
	sizes chan remotecommand.TerminalSize
}

func newKeyboard(hasInput bool) *keyboard {
	k := &keyboard{sizes: make(chan remotecommand.TerminalSize, 1)}
	if k.stdin, k.typed = io.Pipe(); !hasInput {
		k.stdin.Close()
	}
	return k
}

func (k *keyboard) feed(input *pb.ExecInput, stream *tunnel.Stream) {
	defer k.typed.Close()
	defer close(k.sizes)
	for err := error(nil); err == nil; err = stream.Recv(input) {
		if size := input.GetSize(); size != nil {
			select {
			case <-k.sizes:
			default:
			}
			k.sizes <- remotecommand.TerminalSize{Width: uint16(min(size.GetColumns(), math.MaxUint16)), Height: uint16(min(size.GetRows(), math.MaxUint16))}
		}
		if len(input.GetStdin()) > 0 {
			_, _ = k.typed.Write(input.GetStdin()) // A command is free to end without reading.
		}
		if input.GetCloseStdin() {
			k.typed.Close()
		}
	}
}

// Next implements [remotecommand.TerminalSizeQueue].
func (k *keyboard) Next() *remotecommand.TerminalSize {
	if size, ok := <-k.sizes; ok {
		return &size
	}
	return nil
}

// witness notes whether the runtime has said how a command ended. When the connection
// breaks before that, client-go reports success, which would pass for the exit code 0.
type witness struct {
	upgrader spdy.Upgrader
	heardEnd atomic.Bool
}

func (w *witness) NewConnection(response *http.Response) (httpstream.Connection, error) {
	connection, err := w.upgrader.NewConnection(response)
	return witnessedConnection{connection, w}, err
}

type witnessedConnection struct {
	httpstream.Connection
	witness *witness
}

func (c witnessedConnection) CreateStream(headers http.Header) (httpstream.Stream, error) {
	stream, err := c.Connection.CreateStream(headers)
	if err == nil && headers.Get(corev1.StreamType) == corev1.StreamTypeError {
		stream = witnessedStream{stream, c.witness}
	}
	return stream, err
}

type witnessedStream struct {
	httpstream.Stream
	witness *witness
}

func (s witnessedStream) Read(into []byte) (int, error) {
	n, err := s.Stream.Read(into)
	if n > 0 {
		s.witness.heardEnd.Store(true)
	}
	return n, err
}
