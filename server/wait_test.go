package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
)

// wait returns the outcome of waiting for the app "web".
func (a *api) wait(query string) string {
	a.t.Helper()
	var response pb.WaitAppServiceResponse
	a.get(web+":wait"+query).Into(a.t, &response)
	return response.GetOutcome().String()
}

func TestWaitJudgesOnlyTheGenerationAskedFor(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	cluster := a.connect()
	cluster.report(a.put(web, nginx), pb.AppServiceStatus_READY)
	require.Equal(t, "READY", a.wait(""))

	second := a.put(web, `{"spec": {"image": "b"}}`)
	require.Equal(t, "TIMEOUT", a.wait("?timeout=0.2s"))
	require.Equal(t, "TIMEOUT", a.wait("?timeout=0s"))
	require.Equal(t, "SUPERSEDED", a.wait("?generation=1"))
	cluster.report(second, pb.AppServiceStatus_FAILED)
	require.Equal(t, "FAILED", a.wait(""))

	scaled := a.call(http.MethodPost, web+":scale", `{"replicas": 5}`).App(t)
	require.Equal(t, "TIMEOUT", a.wait("?generation=2&timeout=0.2s"))
	cluster.report(scaled, pb.AppServiceStatus_READY)
	require.Equal(t, "READY", a.wait("?generation=2"), "a change of scale is followed")
}

func TestWaitNeverSucceedsOnALaterAppOfTheSameName(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.get(web+":wait").Failed(t, http.StatusNotFound, "NOT_FOUND")
	cluster, first := a.connect(), a.put(web, nginx)
	a.call(http.MethodDelete, web, "").App(t)
	require.Equal(t, "TIMEOUT", a.wait("?timeout=0.2s"))
	cluster.confirm(first)
	require.Equal(t, "DELETED", a.wait("?uid="+first.GetUid()))

	cluster.report(a.put(web, nginx), pb.AppServiceStatus_READY)
	require.Equal(t, "READY", a.wait(""))
	require.Equal(t, "DELETED", a.wait("?generation=1&uid="+first.GetUid()))
}

func TestSyncSendsWritesButDoesNotEchoReports(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	first := a.put(web, nginx)
	cluster := a.connect()
	intent := cluster.nextIntent()
	require.Equal(t, "dev", intent.GetNamespace())
	require.Equal(t, first.GetEtag(), intent.GetAppService().GetEtag())

	cluster.report(first, pb.AppServiceStatus_READY)
	require.Equal(t, "READY", a.wait(""))
	deleted := a.call(http.MethodDelete, web, "").App(t)
	require.Equal(t, deleted.GetEtag(), cluster.nextIntent().GetAppService().GetEtag())
}
