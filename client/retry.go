package client

import (
	"cmp"
	"context"
	crand "crypto/rand"
	"math/rand/v2"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "berth.dev/berth/gen/berth/v1"
)

const (
	firstDelay   = 100 * time.Millisecond
	longestDelay = 3 * time.Second
)

func retrying(retryFor time.Duration) grpc.UnaryClientInterceptor {
	retryFor = cmp.Or(retryFor, 30*time.Second)
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if write, ok := request.(interface{ GetRequestId() string }); ok && write.GetRequestId() == "" {
			ctx = withKey(ctx)
		}
		var pause Backoff
		var giveUp time.Time
		for {
			started := time.Now()
			err := invoke(ctx, method, request, reply, conn, options...)
			if !isTransient(err) {
				return err
			}
			// A Wait that ran for a while was being served, so this outage is a new one.
			if _, waits := request.(*pb.WaitAppServiceRequest); giveUp.IsZero() || waits && time.Since(started) > retryFor {
				giveUp = time.Now().Add(retryFor)
			}
			if time.Now().After(giveUp) || !pause.Wait(ctx, err) {
				return err
			}
		}
	}
}

func withKey(ctx context.Context) context.Context {
	if sent, _ := metadata.FromOutgoingContext(ctx); len(sent.Get("idempotency-key")) > 0 {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "idempotency-key", crand.Text())
}

func isTransient(err error) bool {
	return status.Code(err) == codes.Unavailable || Reason(err) == pb.Failure_RATE_LIMITED
}

// Backoff spaces out attempts. Its zero value is ready, and assigning that starts it over.
type Backoff struct{ delay time.Duration }

// Wait pauses for longer than last time, with jitter, and for at least as long
// as the server asked in cause. It returns false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context, cause error) bool {
	b.delay = min(max(2*b.delay, firstDelay), longestDelay)
	asked := detail[*errdetails.RetryInfo](cause).GetRetryDelay().AsDuration()
	select {
	case <-ctx.Done():
		return false
	case <-time.After(max(asked, b.delay/2) + rand.N(b.delay/2)):
		return true
	}
}
