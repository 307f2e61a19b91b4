package sdk

import (
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
)

func TestCallsAndStreamsTakeTheNamesThatTheServerReturns(t *testing.T) {
	berth, environment := newEnvironment(t)
	app, err := berth.ApplyAppService(t.Context(), applyRequest("environments/"+environment, "web", "nginx:1.27"))
	require.NoError(t, err)

	scaled, err := berth.ScaleAppService(t.Context(), &pb.ScaleAppServiceRequest{AppServiceId: app.GetName(), Replicas: new(int32(1))})
	require.NoError(t, err)
	require.Equal(t, app.GetUid(), scaled.GetUid())

	for revision, err := range berth.Revisions(t.Context(), &pb.ListRevisionsRequest{AppServiceId: app.GetName()}) {
		require.NoError(t, err)
		again, err := berth.GetRevision(t.Context(), &pb.GetRevisionRequest{AppServiceId: revision.GetName()})
		require.NoError(t, err)
		require.Equal(t, revision.GetRevision(), again.GetRevision())
	}
	for event, err := range berth.Watch(t.Context(), &pb.WatchAppServicesRequest{AppService: app.GetName()}) {
		require.NoError(t, err)
		require.Equal(t, app.GetUid(), event.GetAppService().GetUid())
		break
	}
}
