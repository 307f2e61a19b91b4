package client

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
)

// retryThrough makes a write whose attempts meet failures in turn, and then succeed. It returns the key of each.
func retryThrough(ctx context.Context, failures ...error) (keys []string, _ error) {
	err := Config{}.retry(ctx, "", new(pb.RestartAppServiceRequest), nil, nil,
		func(ctx context.Context, _ string, _, _ any, _ *grpc.ClientConn, _ ...grpc.CallOption) error {
			sent, _ := metadata.FromOutgoingContext(ctx)
			if keys = append(keys, sent.Get("idempotency-key")[0]); len(keys) > len(failures) {
				return nil
			}
			return typed(failures[len(keys)-1])
		})
	return keys, err
}

func rateLimited(t *testing.T, retryAfter time.Duration) error {
	failure, err := status.New(codes.ResourceExhausted, "slow down").WithDetails(
		&errdetails.ErrorInfo{Reason: "RATE_LIMITED"}, &errdetails.RetryInfo{RetryDelay: durationpb.New(retryAfter)})
	require.NoError(t, err)
	return failure.Err()
}

func TestRetriesKeepTheirKeyAndHonourRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		keys, err := retryThrough(t.Context(), status.Error(codes.Unavailable, "down"), rateLimited(t, 10*time.Second))
		require.NoError(t, err)
		assert.Equal(t, []string{keys[0], keys[0], keys[0]}, keys)
		assert.InDelta(t, 10.5, time.Since(started).Seconds(), 0.5)

		next, _ := retryThrough(t.Context())
		assert.NotEqual(t, keys[0], next[0])
	})
}

func TestLongRetryAfterIsLeftToTheCaller(t *testing.T) {
	keys, err := retryThrough(t.Context(), rateLimited(t, time.Hour))
	require.ErrorIs(t, err, ErrRateLimited)
	var failure *Error
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, time.Hour, failure.RetryAfter)
	assert.Len(t, keys, 1)
}

func TestCancelledRetryMatchesBothCauses(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := retryThrough(ctx, status.Error(codes.Unavailable, "down"))
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, err, ErrUnavailable)
}

func TestAWaitEndsOnTimeBehindAProxyThatCutsLongCalls(t *testing.T) {
	for after, cut := range map[time.Duration]error{
		time.Minute:      status.Error(codes.Unavailable, "gateway timeout"),
		15 * time.Second: status.Error(codes.Internal, "stream terminated by RST_STREAM with error code: NO_ERROR"),
		20 * time.Second: status.Error(codes.DeadlineExceeded, "upstream request timeout"),
	} {
		synctest.Test(t, func(t *testing.T) {
			started := time.Now()
			require.NoError(t, Config{}.retry(t.Context(), "", &pb.WaitAppServiceRequest{Timeout: durationpb.New(150 * time.Second)}, nil, nil,
				func(_ context.Context, _ string, request, _ any, _ *grpc.ClientConn, _ ...grpc.CallOption) error {
					require.Less(t, time.Since(started), time.Hour)
					timeout := request.(*pb.WaitAppServiceRequest).GetTimeout().AsDuration()
					if <-time.After(min(timeout, after)); timeout > after {
						return typed(cut)
					}
					return nil
				}))
			assert.Equal(t, 150*time.Second, time.Since(started))
		})
	}
}

func TestAFailureOfTheClientItselfIsNotRetried(t *testing.T) {
	for _, failure := range []error{
		status.Error(codes.Internal, "grpc: error while marshaling: string field contains invalid UTF-8"),
		status.Error(codes.Canceled, "grpc: the client connection is closing"),
	} {
		keys, err := retryThrough(t.Context(), failure)
		require.Error(t, err)
		assert.Len(t, keys, 1)
	}
}
