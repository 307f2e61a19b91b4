package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

// end waits until the server ends the stream, and returns why.
func (r reconciler) end() (err error) {
	for err == nil {
		_ = r.stream.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Report{Report: &pb.Report{}}}) // Recv has the reason.
		_, err = r.stream.Recv()
	}
	return err
}

func (a *api) claim(uid string) reconciler {
	return a.connectAs(&pb.Hello{Cluster: "local", KubernetesUid: uid})
}

func TestOnlyOneKubernetesClusterHasAnID(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	first := a.claim("first")
	app := a.deploy(first, web, `{"image": "v1"}`)
	for _, uid := range []string{"second", ""} {
		require.Equal(t, pb.Failure_WRONG_CLUSTER, client.Reason(a.claim(uid).end()))
	}
	a.settle(first, a.post(web+":scale", `{"replicas": 3}`).App(t), pb.AppServiceStatus_READY)

	a.post("/v1/clusters/local:markRebuilt", "").Into(t, new(pb.Cluster))
	require.Equal(t, pb.AppServiceStatus_PENDING, a.get(web).App(t).GetStatus().GetState(), "the old cluster's word no longer counts")
	require.Equal(t, pb.Failure_CONNECTION_REPLACED, client.Reason(first.end()))
	require.Equal(t, pb.Failure_WRONG_CLUSTER, client.Reason(a.claim("first").end()))
	require.Equal(t, app.GetUid(), a.claim("second").nextIntent().GetAppService().GetUid())
	var cluster pb.Cluster
	a.get("/v1/clusters/local").Into(t, &cluster)
	require.Equal(t, "second", cluster.GetStatus().GetKubernetesUid())

	for range 2 { // The second undoes a first that was a mistake.
		a.post("/v1/clusters/local:markRebuilt", "").Into(t, new(pb.Cluster))
	}
	a.claim("second").nextIntent()
}

func TestDeletesEndInAClusterThatIsGone(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(web, nginx)
	a.put(apps+"/later", nginx)
	gone := func(app *pb.AppService) {
		var waited pb.WaitAppServiceResponse
		a.get("/v1/"+app.GetName()+":wait?uid="+app.GetUid()).Into(t, &waited)
		require.Equal(t, pb.WaitAppServiceResponse_DELETED, waited.GetOutcome())
	}
	pending := a.call(http.MethodDelete, web, "").App(t)
	a.post("/v1/clusters/local:markGone", "").Into(t, new(pb.Cluster))
	gone(pending)
	require.ErrorContains(t, a.claim("any").end(), "marked gone")

	gone(a.call(http.MethodDelete, apps+"/later", "").App(t))
	a.call(http.MethodDelete, "/v1/environments/dev", "").Into(t, new(pb.Environment))
	a.call(http.MethodDelete, "/v1/clusters/local", "").Into(t, new(pb.Cluster))
}

func TestAClusterCannotReportOnAnothersApps(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.post("/v1/clusters?clusterId=other", "").Into(t, new(pb.Cluster))
	a.post("/v1/environments?environmentId=other", `{"cluster": "other"}`).Into(t, new(pb.Environment))
	running, own := a.put(web, nginx), a.put("/v1/environments/other/appServices/web", nginx)
	a.put(apps+"/leaving", nginx)
	leaving := a.call(http.MethodDelete, apps+"/leaving", "").App(t)

	r := a.as(a.issue(`{"role": "reconciler", "cluster": "other"}`).GetSecret()).connectAs(&pb.Hello{Cluster: "other"})
	require.Equal(t, own.GetName(), r.nextIntent().GetAppService().GetName())
	r.report(running, pb.AppServiceStatus_READY)
	r.confirm(leaving)
	a.settle(r, own, pb.AppServiceStatus_READY) // Reports are stored in order.
	require.Equal(t, pb.AppServiceStatus_PENDING, a.get(web).App(t).GetStatus().GetState())
	require.Equal(t, pb.AppServiceStatus_DELETING, a.get(apps+"/leaving").App(t).GetStatus().GetState())
}
