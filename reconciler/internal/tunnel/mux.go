// Package tunnel answers the server's requests. Each arrives as a ticket on the link,
// and is then carried by a call of its own that this side dials.
package tunnel

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	pb "berth.dev/berth/gen/berth/v1"
)

// maxOpen is how many requests a cluster works on at once.
const maxOpen = 500

var answered = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "berth_tunnel_requests_total", Help: "The server's requests to this cluster that have ended, by the reason of their failure or OK.",
}, []string{"request", "result"})

// Mux passes each request to the handler of its type. Add all handlers before the link starts.
type Mux struct {
	server   pb.TunnelsClient
	cluster  string
	log      *slog.Logger
	handlers map[string]handler
	open     atomic.Int32
}

type handler func(ctx context.Context, request []byte, stream *Stream) error

// NewMux returns a mux that dials back to server in the name of a cluster.
func NewMux(server pb.TunnelsClient, cluster string, log *slog.Logger) *Mux {
	return &Mux{server: server, cluster: cluster, log: log, handlers: map[string]handler{}}
}

// Handle has a function answer the requests of one type, each with one reply.
func Handle[Request, Reply proto.Message](m *Mux, answer func(context.Context, Request) (Reply, error)) {
	HandleStream(m, func(ctx context.Context, request Request, stream *Stream) error {
		reply, err := answer(ctx, request)
		if err != nil {
			return err
		}
		return stream.Send(reply)
	})
}

// HandleStream has a function serve the requests of one type. Its context ends when the server closes the tunnel.
func HandleStream[Request proto.Message](m *Mux, serve func(context.Context, Request, *Stream) error) {
	var none Request
	kind := none.ProtoReflect().Type()
	m.handlers[string(kind.Descriptor().FullName())] = func(ctx context.Context, data []byte, stream *Stream) error {
		request, _ := kind.New().Interface().(Request)
		if err := proto.Unmarshal(data, request); err != nil {
			return err
		}
		return serve(ctx, request, stream)
	}
}

// Serve dials back for a ticket, and returns when its request has ended.
func (m *Mux) Serve(ctx context.Context, ticket string) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	call, err := m.server.Attach(ctx)
	var first *pb.TunnelFrame
	if err == nil {
		_ = call.Send(&pb.AttachRequest{Cluster: m.cluster, Ticket: ticket}) // Recv has any failure.
		first, err = call.Recv()
	}
	if err != nil {
		// NotFound means that the caller has given up.
		if ctx.Err() == nil && status.Code(err) != codes.NotFound {
			m.log.WarnContext(ctx, "cannot dial back for a request of the server's", "error", err)
		}
		return
	}
	stream := newStream(ctx, call)
	go func() { end(stream.receive()) }()
	last := lastFrame(m.answer(ctx, first, stream))
	result := last.GetFailure().String()
	if last.GetFailure() == pb.Failure_REASON_UNSPECIFIED || ctx.Err() != nil {
		result = "OK" // Hanging up is how a caller ends a stream.
	}
	answered.WithLabelValues(strings.TrimPrefix(first.GetRequestType(), "berth.v1."), result).Inc()
	// A reconciler that is stopping just hangs up, so that the caller tries again. Otherwise
	// it waits for the server to, as hanging up first would drop what that has yet to read.
	if ctx.Err() == nil && stream.finish(last) == nil {
		<-ctx.Done()
	}
}

func (m *Mux) answer(ctx context.Context, first *pb.TunnelFrame, stream *Stream) (err error) {
	defer m.open.Add(-1)
	if m.open.Add(1) > maxOpen {
		return Fail(pb.Failure_RATE_LIMITED, "the cluster is at its limit of %d requests at once; try again", maxOpen)
	}
	handle, ok := m.handlers[first.GetRequestType()]
	if !ok {
		return Fail(pb.Failure_METHOD_NOT_ALLOWED, "this reconciler does not know %s", first.GetRequestType())
	}
	// One bad request must not stop every rollout in the cluster.
	defer func() {
		if cause := recover(); cause != nil {
			m.log.ErrorContext(ctx, "a request of the server's failed", "request", first.GetRequestType(), "panic", cause, "stack", string(debug.Stack()))
			err = errors.New("something went wrong in the reconciler; its log has the cause")
		}
	}()
	return handle(ctx, first.GetMessage(), stream)
}

type failure struct {
	error
	reason pb.Failure_Reason
}

// Fail returns an error that reaches the caller with a reason: NOT_FOUND, INVALID_FIELD, TOO_LARGE,
// RATE_LIMITED or CLUSTER_DISCONNECTED. The text of any other error reaches them as CLUSTER_REFUSED.
func Fail(reason pb.Failure_Reason, format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), reason}
}

func lastFrame(err error) *pb.TunnelFrame {
	last := &pb.TunnelFrame{End: true}
	if err != nil {
		last.Failure, last.FailureMessage = pb.Failure_CLUSTER_REFUSED, strings.ToValidUTF8(err.Error(), "?")
	}
	if known, ok := errors.AsType[failure](err); ok {
		last.Failure = known.reason
	}
	return last
}
