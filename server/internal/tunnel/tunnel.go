package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/apierror"
)

const (
	// maxReplyValues keeps a small message from taking much memory once it is decoded.
	maxReplyValues = 250_000
	maxFailureText = 2 << 10
)

// Tunnel is one request to a cluster, with the messages that follow it in both directions.
// One goroutine may send while another receives.
type Tunnel struct {
	ctx      context.Context
	cancel   context.CancelFunc
	cluster  string
	attached chan pb.Tunnels_AttachServer
	stream   pb.Tunnels_AttachServer
}

func newTunnel(ctx context.Context, cluster string) *Tunnel {
	t := &Tunnel{cluster: cluster, attached: make(chan pb.Tunnels_AttachServer, 1)}
	t.ctx, t.cancel = context.WithCancel(ctx)
	return t
}

// Close ends the request in the cluster too.
func (t *Tunnel) Close() { t.cancel() }

// Send passes a message to the request's handler. It blocks while that is behind.
func (t *Tunnel) Send(message proto.Message) error { return t.send(new(pb.TunnelFrame), message) }

// CloseSend tells the handler that no more messages will come.
func (t *Tunnel) CloseSend() error { return t.explain(t.stream.Send(&pb.TunnelFrame{End: true})) }

func (t *Tunnel) send(frame *pb.TunnelFrame, message proto.Message) (err error) {
	if frame.Message, err = proto.Marshal(message); err != nil {
		return err
	}
	return t.explain(t.stream.Send(frame))
}

// Recv reads the next reply. It returns io.EOF once the handler has succeeded, and otherwise an error that is fit for callers.
func (t *Tunnel) Recv(into proto.Message) error {
	request, err := t.stream.Recv()
	switch frame := request.GetFrame(); {
	case err != nil:
		return t.explain(err)
	case frame.GetFailure() != pb.Failure_REASON_UNSPECIFIED:
		return t.failure(frame)
	case frame.GetEnd():
		return io.EOF
	case spec.ParseProto(frame.GetMessage(), into, maxReplyValues) != nil:
		return t.refusal("sent a reply that is malformed or too large")
	}
	return nil
}

// Expect is [Tunnel.Recv] for a reply that must come.
func (t *Tunnel) Expect(into proto.Message) error {
	err := t.Recv(into)
	if errors.Is(err, io.EOF) {
		return t.refusal("sent no reply")
	}
	return err
}

// explain keeps the errors of the reconciler's stream from passing for those of the caller's.
func (t *Tunnel) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case t.ctx.Err() != nil:
		return context.Cause(t.ctx)
	default:
		return disconnected(t.cluster, "the connection to its reconciler broke")
	}
}

// failure lets a cluster give only some reasons. It must not tell a caller, say, that their token is no good.
func (t *Tunnel) failure(frame *pb.TunnelFrame) error {
	text := frame.GetFailureMessage()
	text = strings.ToValidUTF8(text[:min(len(text), maxFailureText)], "")
	switch reason := frame.GetFailure(); reason {
	case pb.Failure_NOT_FOUND, pb.Failure_INVALID_FIELD, pb.Failure_TOO_LARGE, pb.Failure_RATE_LIMITED:
		return apierror.Define(reason, text)
	case pb.Failure_CLUSTER_DISCONNECTED:
		return disconnected(t.cluster, text)
	case pb.Failure_METHOD_NOT_ALLOWED:
		return unsupported(t.cluster)
	default:
		return apierror.Define(pb.Failure_CLUSTER_REFUSED, text)
	}
}

func (t *Tunnel) refusal(what string) error {
	return apierror.Define(pb.Failure_CLUSTER_REFUSED, fmt.Sprintf("%s %s", names.Cluster(t.cluster), what))
}
