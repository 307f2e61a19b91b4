package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func digestOf(letter string) string { return "sha256:" + strings.Repeat(letter, 64) }

// runs has the cluster find an app ready, on the bytes that a letter stands for.
func (a *api) runs(r reconciler, app *pb.AppService, letter string) {
	a.t.Helper()
	r.send(app, &pb.AppReport{News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{
		State: pb.AppServiceStatus_READY, ObservedGeneration: new(app.GetGeneration()), ReadyGeneration: new(app.GetGeneration()), ImageDigest: digestOf(letter),
	}}})
	var waited pb.WaitAppServiceResponse
	a.get("/v1/"+app.GetName()+":wait").Into(a.t, &waited)
	require.Equal(a.t, pb.WaitAppServiceResponse_READY, waited.GetOutcome())
}

func TestARolloutThatFailsItsProbationIsUndone(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	a.runs(r, a.put(web, `{"spec": `+guarded("v1")+`}`), "a")
	a.runs(r, a.put(web, `{"spec": `+guarded("v2")+`}`), "b")
	scaled := a.post(web+":scale", `{"replicas": 3}`).App(t)
	a.runs(r, scaled, "b")
	late := &pb.Problem{Reason: "CRASH_LOOP", Container: "web", LogTail: "panic: hunter2"}
	r.send(scaled, &pb.AppReport{News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{
		State: pb.AppServiceStatus_FAILED, FailedProbation: true, ObservedGeneration: new(int32(3)), ReadyGeneration: new(int32(3)),
		Problems: []*pb.Problem{late, {Reason: "MIXED_IMAGES"}},
	}}})

	app := a.awaitImage(web, "v1")
	require.Equal(t, digestOf("a"), app.GetPinnedDigest())
	testkit.EqualProto(t, &pb.Rollback{Revision: 1, UndoneGeneration: 2, Automatic: true, Problems: []*pb.Problem{late}}, app.GetRollback())
	for _, revision := range a.revisions(web)[1:3] {
		require.Equal(t, pb.Revision_FAILED, revision.GetOutcome())
		require.False(t, revision.GetGood())
		require.Equal(t, digestOf("b"), revision.GetImageDigest())
		testkit.EqualProto(t, late, revision.GetProblems()[0])
	}
	require.Equal(t, "FAILED", a.wait("?generation=2"))
	a.awaitStory(web, "CREATED 1", "ROLLOUT_SUCCEEDED 1", "UPDATED 2", "ROLLOUT_SUCCEEDED 2", "SCALED 3", "ROLLOUT_SUCCEEDED 3", "ROLLOUT_FAILED 3", "ROLLED_BACK 4")
	require.NotContains(t, a.get(web+"/events").Body, "hunter2")
	for r.nextIntent().GetAppService().GetPinnedDigest() != digestOf("a") {
		t.Log("an earlier intent")
	}
}

func TestARollbackRestoresAnnotationsAndTheRestartStamp(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	a.put(web, nginx)
	a.post(web+":restart", "").App(t)
	good := a.patch(web, `{"annotations": {"example.com/allow": "10.0.0.0/8"}}`).App(t)
	a.runs(r, good, "a")
	require.Equal(t, good.GetAnnotations(), a.revisions(web)[0].GetAnnotations())
	a.post(web+":restart", "").App(t)
	a.runs(r, a.put(web, nginx), "b")

	app := a.post(web+":rollback", "").App(t)
	require.Equal(t, good.GetAnnotations(), app.GetAnnotations())
	require.Equal(t, digestOf("a"), app.GetPinnedDigest())
	testkit.EqualProto(t, good.GetRestartTime(), app.GetRestartTime())
	require.Empty(t, a.patch(web, `{"spec": {"image": "other"}}`).App(t).GetPinnedDigest())
}

func TestContainersThatShareTheImageMoveTogether(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(web, `{"spec": {"image": "shop:1", "initContainers": [{"name": "migrate", "image": "shop:1"}],
		"sidecars": [{"name": "worker", "image": "shop:1"}, {"name": "proxy", "image": "envoy"}]}}`)
	images := func(response testkit.Response) []string {
		s := response.App(t).GetSpec()
		return []string{s.GetImage(), s.GetInitContainers()[0].GetImage(), s.GetSidecars()[0].GetImage(), s.GetSidecars()[1].GetImage()}
	}
	require.Equal(t, []string{"shop:2", "shop:2", "shop:2", "envoy"}, images(a.patch(web, `{"spec": {"image": "shop:2"}}`)))

	a.runs(a.connect(), a.put(apps+"/staged", `{"spec": {"image": "shop:3"}}`), "c")
	promoted := a.post(web+":promote", `{"source": "environments/dev/appServices/staged"}`)
	require.Equal(t, []string{"shop:3", "shop:3", "shop:3", "envoy"}, images(promoted))
	require.Equal(t, digestOf("c"), promoted.App(t).GetPinnedDigest())

	require.Equal(t, []string{"shop:4", "shop:3", "shop:4", "envoy"},
		images(a.patch(web, `{"spec": {"image": "shop:4", "initContainers": [{"name": "migrate", "image": "shop:3"}]}}`)), "a list that the patch writes stands")
}

func TestAnAppWithNoRoutesStillGetsTheEnvironmentsDrainTime(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(web, nginx)
	r := a.connect()
	require.Nil(t, r.nextIntent().GetRouting())
	a.patch("/v1/environments/dev", `{"routing": {"ingressClass": "edge", "drainSeconds": 30}}`).Into(t, new(pb.Environment))
	testkit.EqualProto(t, &pb.Routing{DrainSeconds: new(int32(30))}, r.nextIntent().GetRouting())
}

func TestAFreezeEndsOnlyWhenThatIsAskedFor(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	const dev = "/v1/environments/dev"
	for _, c := range []struct {
		query, body string
		stays       bool
	}{
		{"?updateMask=*", `{"cluster": "local"}`, true},
		{"?updateMask=policy", `{"policy": {"maxApps": 5}}`, true},
		{"", `{"policy": null}`, true},
		{"?updateMask=labels", `{"policy": {"frozen": false}}`, true},
		{"", `{"policy": {"frozen": false}}`, false},
		{"?updateMask=*", `{"cluster": "local", "policy": {"frozen": false}}`, false},
		{"?updateMask=policy.frozen", `{}`, false},
	} {
		var environment pb.Environment
		a.patch(dev, `{"policy": {"frozen": true}}`).Into(t, &environment)
		a.patch(dev+c.query, c.body).Into(t, &environment)
		require.Equal(t, c.stays, environment.GetPolicy().GetFrozen(), "%s %s", c.query, c.body)
	}

	var read pb.Environment
	a.patch(dev, `{"policy": {"frozen": true}}`).Into(t, &read)
	read.Policy.Frozen = false
	written, err := a.UpdateEnvironment(t.Context(), &pb.UpdateEnvironmentRequest{
		EnvironmentId: "dev", Environment: &read, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"*"}},
	})
	require.NoError(t, err)
	require.False(t, written.GetPolicy().GetFrozen(), "a program that read the freeze and cleared it means that")
}

func TestADeletedEnvironmentsEventsAreStillDelivered(t *testing.T) {
	t.Parallel()
	a := serve(t, "", allowLoopback)
	to := newReceiver(t, http.StatusServiceUnavailable)
	var hook pb.Webhook
	a.post(hooks+"?webhookId=audit", `{"url": "`+to.URL+`"}`).Into(t, &hook)
	a.awaitDelivery("audit", tried)
	a.call(http.MethodDelete, "/v1/environments/dev", "").Into(t, new(pb.Environment))

	a.addEnvironment("dev", "")
	a.get(hooks+"/audit").Failed(t, http.StatusNotFound, "NOT_FOUND")
	a.put(web, nginx)
	to.status.Store(http.StatusNoContent)
	var bodies string
	for _, post := range to.await(2) {
		require.NoError(t, post.verify(hook.GetSecret()))
		bodies += string(post.body)
	}
	require.Contains(t, bodies, `"CREATED"`)
	require.Contains(t, bodies, `"DELETED"`)
	require.NotContains(t, bodies, "appServices", "the new environment's events are not for the old one's webhook")
}
