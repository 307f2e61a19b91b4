package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func guarded(image string) string {
	return `{"image": "` + image + `", "rollout": {"autoRollback": true}}`
}

func (a *api) awaitImage(path, image string) (app *pb.AppService) {
	a.t.Helper()
	testkit.Eventually(a.t, func(c *assert.CollectT) {
		app = a.get(path).App(a.t)
		require.Equal(c, image, app.GetSpec().GetImage())
	})
	return app
}

// awaitRollbacks returns once every failure so far has been dealt with. One
// server takes them in order, so it waits for a new one to be undone.
func (a *api) awaitRollbacks(r reconciler) {
	a.t.Helper()
	const last = apps + "/last"
	a.deploy(r, last, guarded("good"))
	a.settle(r, a.put(last, `{"spec": `+guarded("bad")+`}`), pb.AppServiceStatus_FAILED, crash)
	a.awaitImage(last, "good")
}

func TestRollbackChoosesTheLastGoodRevisionThatDiffers(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	a.deploy(r, web, `{"image": "v1", "replicas": 2}`)
	a.post(web+":rollback", "").Failed(t, http.StatusBadRequest, "NO_GOOD_REVISION")
	a.deploy(r, web, `{"image": "ready-with-no-pods", "replicas": 0}`)
	a.settle(r, a.put(web, `{"spec": {"image": "failed", "replicas": 2}}`), pb.AppServiceStatus_FAILED, crash)
	a.deploy(r, web, `{"image": "v4"}`)
	a.settle(r, a.post(web+":restart", "").App(t), pb.AppServiceStatus_READY)
	a.settle(r, a.post(web+":scale", `{"replicas": 7}`).App(t), pb.AppServiceStatus_READY)

	for range 2 { // The second is a replay, not a second step back.
		app := a.call(http.MethodPost, web+":rollback", `{"message": "Slow"}`, "Idempotency-Key", "k").App(t)
		testkit.EqualProto(t, &pb.AppServiceSpec{Image: "v1", Replicas: new(int32(7))}, app.GetSpec())
		testkit.EqualProto(t, &pb.Rollback{Revision: 1, UndoneGeneration: 5}, app.GetRollback())
		require.EqualValues(t, 7, app.GetGeneration())
	}
	newest := a.revisions(web)[0]
	require.Equal(t, "Slow", newest.GetMessage())
	require.EqualValues(t, 1, newest.GetRollback().GetRevision())

	require.Equal(t, "failed", a.post(web+":rollback", `{"revision": 3}`).App(t).GetSpec().GetImage())
	require.EqualValues(t, 8, a.post(web+":rollback", `{"revision": 3}`).App(t).GetGeneration(), "going nowhere is a no-op")
	a.post(web+":rollback", `{"revision": 99}`).Failed(t, http.StatusNotFound, "NOT_FOUND")
	require.Nil(t, a.put(web, nginx).GetRollback())
}

func TestRollbackKeepsADiskThatHasGrown(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.deploy(a.connect(), web, `{"image": "v1", "storage": [{"name": "data", "size": "1Gi", "mountPath": "/data"}]}`)
	grown := a.put(web, `{"spec": {"image": "v2", "storage": [{"name": "data", "size": "2Gi", "mountPath": "/data"}]}}`).GetSpec()
	grown.Image = "v1"
	testkit.EqualProto(t, grown, a.post(web+":rollback", "").App(t).GetSpec())
}

func TestAFailedRolloutIsUndoneOnceByManyServers(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	serveOn(t, a.database, "")
	serveOn(t, a.database, "")
	r := a.connect()
	a.deploy(r, web, guarded("v1"))
	a.settle(r, a.put(web, `{"spec": `+guarded("v2")+`}`), pb.AppServiceStatus_FAILED, crash)
	app := a.awaitImage(web, "v1")
	testkit.EqualProto(t, &pb.Rollback{Revision: 1, UndoneGeneration: 2, Automatic: true, Problems: []*pb.Problem{crash}}, app.GetRollback())

	// The way back fails too, and that is the end of it.
	a.settle(r, app, pb.AppServiceStatus_FAILED, crash)
	a.awaitRollbacks(r)
	a.awaitStory(web, "CREATED 1", "ROLLOUT_SUCCEEDED 1", "UPDATED 2", "ROLLOUT_FAILED 2", "ROLLED_BACK 3", "ROLLOUT_FAILED 3")
	undone := a.events(web, "type = ROLLED_BACK")[0]
	require.Equal(t, "berth", undone.GetActor())
	require.Equal(t, "Rolled back to revision 1, as revision 2 failed with CRASH_LOOP.", undone.GetSummary())
	require.NotContains(t, a.get(web+"/events").Body, "hunter")

	a.deploy(r, web, guarded("v4"))
	var waited pb.WaitAppServiceResponse
	a.get(web+":wait?generation=2").Into(t, &waited)
	require.Equal(t, pb.WaitAppServiceResponse_FAILED, waited.GetOutcome())
	testkit.EqualProto(t, crash, waited.GetProblems()[0])
	a.get(web+":wait?generation=1").Into(t, &waited)
	require.Equal(t, pb.WaitAppServiceResponse_SUPERSEDED, waited.GetOutcome())
}

// A pause holds the rollback, which gives these tests their moment between it and the failure.
func TestWhatComesBetweenAFailureAndItsRollback(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	fail := func(id string) (path string, app *pb.AppService) {
		path = apps + "/" + id
		a.deploy(r, path, guarded("v1"))
		a.put(path, `{"spec": `+guarded("v2")+`}`)
		app = a.post(path+":pause", "").App(t)
		a.settle(r, app, pb.AppServiceStatus_FAILED, crash)
		return path, app
	}
	deployed, _ := fail("deployed")
	a.put(deployed, `{"spec": `+guarded("v3")+`}`)
	recovered, app := fail("recovered")
	a.settle(r, app, pb.AppServiceStatus_READY)
	scaled, _ := fail("scaled")
	a.settle(r, a.post(scaled+":scale", `{"replicas": 0}`).App(t), pb.AppServiceStatus_READY)
	require.Equal(t, "v2", a.get(scaled).App(t).GetSpec().GetImage())
	for _, path := range []string{deployed, recovered, scaled} {
		a.post(path+":resume", "").App(t)
	}

	require.Zero(t, a.awaitImage(scaled, "v1").GetSpec().GetReplicas(), "a scale does not cancel it, and is kept")
	a.awaitRollbacks(r)
	require.Equal(t, "v3", a.get(deployed).App(t).GetSpec().GetImage())
	require.Equal(t, "v2", a.get(recovered).App(t).GetSpec().GetImage())
}

func TestOnlyAChangeThatWasNeverReadyIsUndone(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	for id, change := range map[string]func(path string) (*pb.AppService, *pb.Problem){
		"scale": func(path string) (*pb.AppService, *pb.Problem) {
			return a.post(path+":scale", `{"replicas": 50}`).App(t), &pb.Problem{Reason: "QUOTA_EXCEEDED"}
		},
		"restart": func(path string) (*pb.AppService, *pb.Problem) { return a.post(path+":restart", "").App(t), crash },
		"restart-after-rollback": func(path string) (*pb.AppService, *pb.Problem) {
			a.post(path+":rollback", "").App(t)
			return a.post(path+":restart", "").App(t), crash
		},
		"unguarded": func(path string) (*pb.AppService, *pb.Problem) { return a.put(path, nginx), crash },
		"restored": func(path string) (*pb.AppService, *pb.Problem) {
			return a.put(path, `{"spec": `+guarded("v3")+`}`), &pb.Problem{Reason: "STORE_BEHIND_CLUSTER"}
		},
	} {
		path := apps + "/" + id
		a.deploy(r, path, guarded("v1"))
		a.deploy(r, path, guarded("v2"))
		app, problem := change(path)
		a.settle(r, app, pb.AppServiceStatus_FAILED, problem)
	}
	a.awaitRollbacks(r)
	require.Len(t, a.events("/v1/environments/dev", `actor = "berth" AND (type = ROLLED_BACK OR type = ROLLBACK_REFUSED)`), 1, "only that of awaitRollbacks")
}

func TestARolloutThatStalledFirstIsUndoneOnceItsOwnFaultShows(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	a.deploy(r, web, guarded("v1"))
	app := a.put(web, `{"spec": `+guarded("v2")+`}`)
	a.settle(r, app, pb.AppServiceStatus_FAILED, &pb.Problem{Reason: "STALLED"})
	a.awaitRollbacks(r)
	require.Equal(t, "v2", a.get(web).App(t).GetSpec().GetImage())
	a.settle(r, app, pb.AppServiceStatus_FAILED, crash)
	require.Equal(t, crash.GetReason(), a.awaitImage(web, "v1").GetRollback().GetProblems()[0].GetReason())
}

func TestARollbackMayRenumberAPortOnlyToLeaveARolloutThatWasNeverReady(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	a.deploy(r, web, `{"image": "v1", "ports": [{"containerPort": 8080, "servicePort": 80}]}`)
	a.settle(r, a.put(web, `{"spec": {"image": "v2", "ports": [{"containerPort": 9090, "servicePort": 80}],
		"rollout": {"strategy": "Recreate", "autoRollback": true}}}`), pb.AppServiceStatus_FAILED, crash)
	require.EqualValues(t, 8080, a.awaitImage(web, "v1").GetSpec().GetPorts()[0].GetContainerPort())
	a.deploy(r, web, `{"image": "v3", "ports": [{"containerPort": 9090, "servicePort": 80}], "rollout": {"strategy": "Recreate"}}`)
	a.post(web+":rollback", "").Failed(t, http.StatusBadRequest, "INVALID_FIELD", "spec.ports[0].containerPort")
}

func TestARollbackThatCannotBeDoneSaysWhy(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	const fresh = apps + "/fresh"
	a.settle(r, a.put(fresh, `{"spec": `+guarded("v1")+`}`), pb.AppServiceStatus_FAILED, crash)
	a.awaitStory(fresh, "CREATED 1", "ROLLOUT_FAILED 1", "ROLLBACK_REFUSED 1")

	a.deploy(r, web, guarded("old.example/web"))
	a.patch("/v1/environments/dev", `{"policy": {"allowedRegistries": ["new.example"]}}`).Into(t, new(pb.Environment))
	a.settle(r, a.put(web, `{"spec": `+guarded("new.example/web")+`}`), pb.AppServiceStatus_FAILED, crash)
	a.awaitStory(web, "CREATED 1", "ROLLOUT_SUCCEEDED 1", "UPDATED 2", "ROLLOUT_FAILED 2", "ROLLBACK_REFUSED 2")
	require.Contains(t, a.events(web, "")[4].GetSummary(), "policy.allowedRegistries")
	a.post(web+":rollback", "").Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.image")
}

func TestPromoteCopiesAProvenImageAndNothingElse(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.addEnvironment("staging", "")
	r := a.connect()
	const staged, promote = "/v1/environments/staging/appServices/web", `{"source": "environments/staging/appServices/web"}`
	a.post(web+":promote", promote).Failed(t, http.StatusNotFound, "NOT_FOUND")
	want := a.put(web, `{"spec": {"image": "v1", "replicas": 5, "env": [{"name": "MODE", "value": "prod"}]}}`).GetSpec()
	a.post(web+":promote", promote).Failed(t, http.StatusNotFound, "NOT_FOUND")
	a.deploy(r, staged, `{"image": "v2", "replicas": 0}`)
	a.post(web+":promote", promote).Failed(t, http.StatusBadRequest, "SOURCE_NOT_READY")
	source := a.deploy(r, staged, `{"image": "v2", "replicas": 1, "env": [{"name": "MODE", "value": "staging"}]}`)

	app := a.call(http.MethodPost, web+":promote", promote, "Idempotency-Key", "k").App(t)
	want.Image = "v2"
	testkit.EqualProto(t, want, app.GetSpec())
	origin := &pb.Promotion{Source: "environments/staging/appServices/web", SourceRevision: 2, SourceUid: source.GetUid()}
	testkit.EqualProto(t, origin, app.GetPromotion())
	testkit.EqualProto(t, origin, a.revisions(web)[0].GetPromotion())
	testkit.EqualProto(t, origin, a.events(web, "type = PROMOTED")[0].GetPromotion())
	require.Equal(t, app.GetEtag(), a.post(web+":promote", promote).App(t).GetEtag())

	a.put(staged, `{"spec": {"image": "v3"}}`)
	a.post(web+":promote", promote).Failed(t, http.StatusBadRequest, "SOURCE_NOT_READY")
	testkit.EqualProto(t, app, a.call(http.MethodPost, web+":promote", promote, "Idempotency-Key", "k").App(t))
	a.post(web+":promote", `{"source": "staging/web"}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "source")
}
