package sdk

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
)

func TestErrorsAreTypedAndStillStatuses(t *testing.T) {
	berth, environment := newEnvironment(t)
	_, err := berth.ApplyAppService(t.Context(), applyRequest(environment, "web", "not an image"))
	err = fmt.Errorf("deploy: %w", err)
	require.ErrorIs(t, err, client.ErrInvalidField)
	require.NotErrorIs(t, err, client.ErrNotFound)
	assert.Equal(t, codes.InvalidArgument, status.Code(err))
	var failure *client.Error
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, "spec.image", failure.Violations[0].GetField())
	assert.NotEmpty(t, failure.RequestID)

	stream, err := berth.WatchAppServices(t.Context(), &pb.WatchAppServicesRequest{Environment: "missing"})
	require.NoError(t, err)
	_, err = stream.Recv()
	require.ErrorIs(t, err, client.ErrNotFound)
}

func TestTokenSourceIsAskedOnEachCall(t *testing.T) {
	errSealed := errors.New("the vault is sealed")
	var asked atomic.Int32
	berth := dial(t, client.Config{Server: server, TokenSource: func(context.Context) (string, error) {
		if asked.Add(1) > 1 {
			return "", errSealed
		}
		return "", nil
	}})
	_, err := berth.ListClusters(t.Context(), nil)
	require.NoError(t, err)
	_, err = berth.ListClusters(t.Context(), nil)
	require.ErrorIs(t, err, errSealed)
	_, err = berth.WatchAppServices(t.Context(), &pb.WatchAppServicesRequest{Environment: "dev"})
	require.ErrorIs(t, err, errSealed)
}

func TestIteratorsReadEveryPage(t *testing.T) {
	berth, environment := newEnvironment(t)
	for _, id := range []string{"a", "b", "c"} {
		_, err := berth.ApplyAppService(t.Context(), applyRequest(environment, id, "x"))
		require.NoError(t, err)
	}
	apps := berth.Apps(t.Context(), &pb.ListAppServicesRequest{Environment: environment, PageSize: 2})
	for range 2 {
		var ids []string
		for app, err := range apps {
			require.NoError(t, err)
			ids = append(ids, names.ID(app.GetName()))
		}
		assert.Equal(t, []string{"a", "b", "c"}, ids)
	}
}

func TestWaitTellsEndingsApart(t *testing.T) {
	berth, environment := newEnvironment(t)
	ctx := testkit.Context(t)
	request := applyRequest(environment, "web", "nginx")
	request.AppService.Spec.Rollout = &pb.Rollout{AutoRollback: new(true)}
	first, err := berth.ApplyAndWait(ctx, request)
	require.NoError(t, err)
	assert.Equal(t, pb.AppServiceStatus_READY, first.GetStatus().GetState())

	request.AppService.Spec.Image = "nginx:sim-pull-error"
	broken, err := berth.ApplyAppService(ctx, request)
	require.NoError(t, err)
	// The cause is the same before the rollback, which follows in a moment, and after it.
	for rollout := new(client.RolloutError); !rollout.RolledBack; {
		_, err = berth.WaitReady(ctx, broken)
		require.ErrorIs(t, err, client.ErrRolloutFailed)
		require.ErrorAs(t, err, &rollout)
		require.Equal(t, "IMAGE_PULL_FAILED", rollout.Problems[0].GetReason())
	}

	stuck, err := berth.ApplyAppService(ctx, applyRequest(environment, "web", "nginx:sim-never-ready"))
	require.NoError(t, err)
	soon, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	_, err = berth.WaitReady(soon, stuck)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	_, err = berth.ApplyAppService(ctx, applyRequest(environment, "web", "nginx:2"))
	require.NoError(t, err)
	_, err = berth.WaitReady(ctx, stuck)
	require.ErrorIs(t, err, client.ErrSuperseded)
}
