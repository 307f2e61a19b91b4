package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
)

const (
	firstDelay   = 100 * time.Millisecond
	longestDelay = 3 * time.Second
	// servedAfter is how long a Wait must have run for its failure to count as a cut, and not as an outage.
	servedAfter = time.Second
)

// retry repeats a call while the server is unavailable, under one idempotency key.
func (c Config) retry(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if write, ok := request.(interface{ GetRequestId() string }); ok && write.GetRequestId() == "" {
		ctx = withKey(ctx)
	}
	var pause Backoff
	var giveUp time.Time
	wait, waits := request.(waitRequest)
	for began := time.Now(); ; {
		started := time.Now()
		err := invoke(ctx, method, request, reply, conn, options...)
		if !isTransient(err) {
			return err
		}
		// A proxy may cut a Wait again and again. That is no outage, for as long as the Wait has time left.
		if served := waits && time.Since(started) > servedAfter && timeLeft(wait, started.Sub(began)) > 0; served || giveUp.IsZero() {
			pause, giveUp = Backoff{}, time.Now().Add(c.retryFor())
		}
		if time.Until(giveUp) < retryAfter(err) {
			return err
		}
		if !pause.Wait(ctx, err) {
			return cutShort(ctx, err)
		}
		if waits {
			request = restOf(wait, time.Since(began))
		}
	}
}

func (c Config) retryFor() time.Duration { return cmp.Or(c.RetryFor, 30*time.Second) }

// waitRequest is the request of any Wait.
type waitRequest interface {
	proto.Message
	GetTimeout() *durationpb.Duration
}

// restOf returns a Wait with what is left of its timeout. Behind a proxy that ends long calls, it would otherwise never end.
func restOf(wait waitRequest, elapsed time.Duration) proto.Message {
	rest := proto.Clone(wait).ProtoReflect()
	rest.Set(rest.Descriptor().Fields().ByName("timeout"), protoreflect.ValueOfMessage(durationpb.New(timeLeft(wait, elapsed)).ProtoReflect()))
	return rest.Interface()
}

func timeLeft(wait waitRequest, elapsed time.Duration) time.Duration {
	timeout := time.Minute // The server's default.
	if wait.GetTimeout() != nil {
		timeout = wait.GetTimeout().AsDuration()
	}
	return max(0, timeout-elapsed)
}

// cutShort keeps the last failure, which says more than the context's error, and has it match that too.
func cutShort(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return ctx.Err()
	}
	ended := *failure
	ended.ended = ctx.Err()
	return &ended
}

func withKey(ctx context.Context) context.Context {
	if sent, _ := metadata.FromOutgoingContext(ctx); len(sent.Get("idempotency-key")) > 0 {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "idempotency-key", rand.Text())
}

func isTransient(err error) bool {
	if Reason(err) == pb.Failure_CLUSTER_DISCONNECTED {
		return false
	}
	return status.Code(err) == codes.Unavailable || Reason(err) == pb.Failure_RATE_LIMITED || isCut(err)
}

// cutMessages are gRPC's words for a call that a proxy broke off. Its codes
// will not do: they are also those of a closed client and of a bad request.
var cutMessages = regexp.MustCompile(`RST_STREAM|without sending trailers|^unexpected EOF$|status code received from server: 408`)

// isCut reports whether a call ended on the way, with no word from the server,
// whose own errors all have a reason. A deadline may be a proxy's: if it is the
// caller's, the context ends the retries.
func isCut(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Reason == pb.Failure_REASON_UNSPECIFIED &&
		(failure.Code == codes.DeadlineExceeded || cutMessages.MatchString(failure.Message))
}

// Backoff spaces out attempts. Its zero value is ready, and assigning that starts it over.
type Backoff struct{ delays *backoff.ExponentialBackOff }

// Wait pauses for longer than last time, with jitter, and for at least as long
// as the server asked in cause. It returns false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context, cause error) bool {
	if b.delays == nil {
		b.delays = &backoff.ExponentialBackOff{InitialInterval: firstDelay, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: longestDelay}
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryAfter(cause) + b.delays.NextBackOff()):
		return true
	}
}
