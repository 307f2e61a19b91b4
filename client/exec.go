package client

import (
	"context"
	"errors"
	"io"
	"sync"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// Console is what a command in a pod is connected to. Any of it may be nil.
type Console struct {
	// Stdin is read until it ends. A read that is under way when the command ends is not waited for.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Sizes has each new size of the terminal. Give the first in the request's input.
	Sizes <-chan *pb.TerminalSize
	// Started is called with where the command runs, before any input is read or output written.
	Started func(*pb.InstanceTarget)
}

// RunCommand runs a command in one of an app's pods, and returns its exit code. An error means
// that it did not run, or that it is not known how it ended. It is never run a second time.
func (c *Client) RunCommand(ctx context.Context, request *pb.ExecRequest, console Console) (exitCode int, _ error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	stream, err := c.Exec(ctx)
	if err != nil {
		return 0, err
	}
	request = proto.CloneOf(request)
	request.Stdin = console.Stdin != nil || len(request.GetInput().GetStdin()) > 0
	_ = stream.Send(request) // Recv has any failure.
	for {
		response, err := stream.Recv()
		if err != nil {
			return 0, explainEnd(ctx, err)
		}
		switch message := response.GetMessage().(type) {
		case *pb.ExecResponse_Started:
			if console.Started != nil {
				console.Started(message.Started)
			}
			if request.GetValidateOnly() {
				return 0, nil
			}
			console.feed(ctx, stream, fail)
		case *pb.ExecResponse_Stdout:
			err = writeTo(console.Stdout, message.Stdout)
		case *pb.ExecResponse_Stderr:
			err = writeTo(console.Stderr, message.Stderr)
		case *pb.ExecResponse_ExitCode:
			return int(message.ExitCode), nil
		}
		if err != nil {
			return 0, err
		}
	}
}

// feed starts to send the input and the sizes. Input that cannot be read ends the call, or the command would take a part for the whole.
func (c Console) feed(ctx context.Context, stream pb.Instances_ExecClient, fail context.CancelCauseFunc) {
	var sending sync.Mutex
	send := func(input *pb.ExecInput) error {
		sending.Lock()
		defer sending.Unlock()
		return stream.Send(&pb.ExecRequest{Input: input})
	}
	go func() {
		if c.Stdin != nil {
			if err := sendAll(c.Stdin, func(data []byte) error { return send(&pb.ExecInput{Stdin: data}) }); err != nil {
				fail(err)
				return
			}
		}
		_ = send(&pb.ExecInput{CloseStdin: true}) // Recv has any failure.
	}()
	go func() {
		for {
			select {
			case size, ok := <-c.Sizes:
				if !ok || send(&pb.ExecInput{Size: size}) != nil {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}()
}

// Forward carries one connection to a port of one of an app's pods, until the pod closes it. When
// local has no more to read, that half is closed. The caller closes local afterwards.
// It returns where the connection led, even with an error, if it got that far.
func (c *Client) Forward(ctx context.Context, request *pb.PortForwardRequest, local io.ReadWriter) (*pb.InstanceTarget, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	stream, err := c.PortForward(ctx)
	if err != nil {
		return nil, err
	}
	_ = stream.Send(request) // Recv has any failure.
	first, err := stream.Recv()
	if err != nil || request.GetValidateOnly() {
		return first.GetStarted(), err
	}
	go func() {
		if err := sendAll(local, func(data []byte) error { return stream.Send(&pb.PortForwardRequest{Data: data}) }); err != nil {
			fail(err)
			return
		}
		_ = stream.CloseSend() // It never fails.
	}()
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return first.GetStarted(), nil
		}
		if err == nil {
			err = writeTo(local, response.GetData())
		}
		if err != nil {
			return first.GetStarted(), explainEnd(ctx, err)
		}
	}
}

// sendAll returns only the errors of reading. A send fails once the call has ended, and its receiver learns why.
func sendAll(from io.Reader, send func([]byte) error) error {
	for {
		// A message must not be changed once it has been sent.
		chunk := make([]byte, 32<<10)
		n, err := from.Read(chunk)
		if n > 0 && send(chunk[:n]) != nil || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func writeTo(w io.Writer, data []byte) (err error) {
	if w != nil {
		_, err = w.Write(data)
	}
	return err
}

func explainEnd(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return err
}
