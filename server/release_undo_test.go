package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func TestAFailureUndoesEveryWaveLastFirst(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api", "dev/web", "dev/hot")
	s.release("r", `{"changes": [
		{"app": "@dev/api", "patch": {"labels": {"new": "yes"}, "spec": {"image": "v2", "replicas": 5}}},
		{"app": "@dev/hot", "image": "v2"}, {"app": "@dev/fresh", "spec": {"image": "v2"}}, {"app": "@dev/web", "image": "v2", "wave": 2}]}`)
	s.settle(isReady, "dev/api", "dev/hot", "dev/fresh")
	s.reach("r", "ROLLING_OUT api=READY hot=READY fresh=READY web=STORED")
	s.patch(apps+"/hot", `{"spec": {"image": "hotfix"}}`).App(t)
	s.post(apps+"/api:restart", "").App(t)

	s.settle(hasFailed, "dev/web")
	s.reach("r", "ROLLING_BACK api=READY hot=READY fresh=READY web=ROLLING_BACK")
	require.Equal(t, []string{"v2", "v1"}, []string{s.imageAt("dev/api"), s.imageAt("dev/web")})
	s.settle(isReady, "dev/web")
	s.reach("r", "ROLLING_BACK api=ROLLING_BACK hot=SKIPPED fresh=ROLLING_BACK web=ROLLED_BACK")
	s.settle(isReady, "dev/api")
	s.cluster.confirm(s.appAt("dev/fresh"))
	ended := s.reach("r", "ROLLED_BACK api=ROLLED_BACK hot=SKIPPED fresh=ROLLED_BACK web=ROLLED_BACK")

	assert.Equal(t, "It went wrong at dev/web (CRASH_LOOP). The release was rolled back. dev/hot: The app has a newer deploy, which is left as it is.", ended.GetSummary())
	assert.NotContains(t, s.get("/v1/releases/r").Body, "last words")
	assert.Equal(t, "hotfix", s.imageAt("dev/hot"))
	testkit.EqualProto(t, &pb.AppServiceSpec{Image: "v1"}, s.appAt("dev/api").GetSpec())
	assert.Empty(t, s.appAt("dev/api").GetLabels())
	assert.Equal(t, hashOf("v1"), s.appAt("dev/api").GetPinnedDigest())
}

func TestStopLeavesTheAppsUntilARollbackByHand(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api", "prod/cart", "dev/web")
	s.release("r", `{"onFailure": "STOP", `+twoWaves+`}`)
	s.settle(hasFailed, "dev/api")
	s.settle(isReady, "prod/cart")
	s.reach("r", "FAILED web=PENDING api=FAILED cart=READY")
	s.post(spellOut("/v1/@prod/cart:scale"), `{"replicas": 7}`).App(t)

	requireRefusal(t, s.with("deployer:dev").decide("r", "rollback", ""), 403, "each environment")
	require.Equal(t, "ROLLING_BACK web=PENDING api=ROLLING_BACK cart=ROLLING_BACK", statesOf(releaseIn(t, s.decide("r", "rollback", `{"validateOnly": true}`))))
	require.Equal(t, "v2", s.imageAt("dev/api"))
	releaseIn(t, s.decide("r", "rollback", ""))
	s.settle(isReady, "dev/api", "prod/cart")
	s.reach("r", "ROLLED_BACK web=PENDING api=ROLLED_BACK cart=ROLLED_BACK")
	testkit.EqualProto(t, &pb.AppServiceSpec{Image: "v1", Replicas: new(int32(7))}, s.appAt("prod/cart").GetSpec())
}

func TestAnUndoTakesAHostBackFromAnAppThatTheReleaseCreated(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	const serving = `{"image": "v1", "ports": [{"containerPort": 80}], "routes": [{"host": "shop.example.com"}]}`
	s.put(apps+"/old", `{"spec": `+serving+`}`)
	s.settle(isReady, "dev/old")
	s.release("r", `{"changes": [{"app": "@dev/old", "spec": {"image": "v1"}}, {"app": "@dev/fresh", "spec": `+serving+`}]}`)
	s.settle(hasFailed, "dev/fresh")
	s.reach("r", "ROLLING_BACK old=ROLLING_BACK fresh=ROLLING_BACK")
	s.cluster.confirm(s.appAt("dev/fresh"))
	s.settle(isReady, "dev/old")
	s.reach("r", "ROLLED_BACK old=ROLLED_BACK fresh=ROLLED_BACK")
	require.Len(t, s.appAt("dev/old").GetSpec().GetRoutes(), 1)
	requireRefusal(t, s.call(http.MethodPut, apps+"/other", `{"spec": `+serving+`}`), 409, "by app old")
}

func TestAnUndoRestoresTheScaleAndLabelsThatAnAppsOwnRollbackLeft(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.put(web, `{"spec": {"image": "v1", "replicas": 10}}`)
	s.settle(isReady, "dev/web")
	s.release("r", `{"onFailure": "STOP", "changes": [{"app": "@dev/web", "patch": {"labels": {"new": "yes"}, "spec": {"image": "v2", "replicas": 1}}}]}`)
	s.settle(hasFailed, "dev/web")
	s.reach("r", "FAILED web=FAILED")
	rolledBack := s.post(web+":rollback", "").App(t)

	releaseIn(t, s.decide("r", "rollback", ""))
	app := s.appAt("dev/web")
	testkit.EqualProto(t, &pb.AppServiceSpec{Image: "v1", Replicas: new(int32(10))}, app.GetSpec())
	assert.Empty(t, app.GetLabels())
	assert.Equal(t, rolledBack.GetRolloutGeneration(), app.GetRolloutGeneration(), "no pod is replaced again")
}

func TestTwoReleasesAreUndoneOneAfterTheOther(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/web")
	for _, image := range []string{"v2", "v3"} {
		s.release(image, `{"changes": [{"app": "@dev/web", "image": "`+image+`"}]}`)
		s.settle(isReady, "dev/web")
		s.reach(image, "SUCCEEDED web=READY")
		s.post(web+":restart", "").App(t)
		s.settle(isReady, "dev/web")
	}
	for _, undo := range []struct{ release, leaves string }{{"v3", "v2"}, {"v2", "v1"}} {
		releaseIn(t, s.decide(undo.release, "rollback", ""))
		require.Equal(t, undo.leaves, s.imageAt("dev/web"))
		s.settle(isReady, "dev/web")
		s.reach(undo.release, "ROLLED_BACK web=ROLLED_BACK")
	}
}

func TestAnIrreversibleMigrationIsUndoneOnlyByHand(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api")
	made := s.release("r", `{"changes": [{"app": "@dev/api", "spec": {"image": "v2", "preDeploy": {"command": ["migrate"], "irreversible": true}}}]}`)
	require.True(t, made.GetChanges()[0].GetRunsMigration())
	s.settle(hasFailed, "dev/api")
	require.Contains(t, s.reach("r", "ROLLED_BACK api=SKIPPED").GetSummary(), "irreversible")
	require.Equal(t, "v2", s.imageAt("dev/api"))
	require.True(t, releaseIn(t, s.decide("r", "rollback", "")).GetChanges()[0].GetCrossesMigration())
	require.Equal(t, "v1", s.imageAt("dev/api"))
}

func TestAnUndoDoesNotWaitForAMigrationThatNeverBegan(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/db", "dev/api")
	s.release("r", `{"changes": [{"app": "@dev/db", "image": "v2"}, {"app": "@dev/api",
		"spec": {"image": "v2", "dependsOn": [{"appService": "db"}], "preDeploy": {"command": ["migrate"], "irreversible": true}}}]}`)
	api := s.appAt("dev/api")
	s.cluster.send(api, &pb.AppReport{News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{
		State: pb.AppServiceStatus_PROGRESSING, ObservedGeneration: new(api.GetGeneration()), Problems: []*pb.Problem{{Reason: "DEPENDENCY_NOT_READY"}},
	}}})
	s.settle(hasFailed, "dev/db")
	undone := s.reach("r", "ROLLING_BACK db=ROLLING_BACK api=ROLLING_BACK")
	require.False(t, undone.GetChanges()[1].GetCrossesMigration())
	require.Equal(t, "v1", s.imageAt("dev/api"))
}

func TestAnUndoNeverBringsBackARevisionThatFailed(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/web")
	s.patch(web, `{"spec": {"image": "rejected", "replicas": 4}}`).App(t)
	s.settle(hasFailed, "dev/web")
	s.release("fix", `{"changes": [{"app": "@dev/web", "image": "v3"}]}`)
	s.settle(hasFailed, "dev/web")
	s.reach("fix", "ROLLING_BACK web=ROLLING_BACK")
	require.Equal(t, "v1", s.imageAt("dev/web"))
	require.EqualValues(t, 4, s.appAt("dev/web").GetSpec().GetReplicas())
}

func TestAnUndoTakesItsQuotaBackFromAnAppThatTheReleaseCreated(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.change(devEnvironment, `{"policy": {"quota": {"cpu": "4"}}}`)
	s.put(apps+"/old", `{"spec": `+wholeCores(4)+`}`)
	s.settle(isReady, "dev/old")
	s.release("r", `{"changes": [{"app": "@dev/old", "spec": `+wholeCores(1)+`}, {"app": "@dev/fresh", "spec": `+wholeCores(3)+`}]}`)
	s.settle(hasFailed, "dev/fresh")
	s.reach("r", "ROLLING_BACK old=STORED fresh=ROLLING_BACK")
	s.cluster.confirm(s.appAt("dev/fresh"))
	s.reach("r", "ROLLING_BACK old=ROLLING_BACK fresh=ROLLED_BACK")
	require.EqualValues(t, 4, s.appAt("dev/old").GetSpec().GetReplicas())
}

func TestAPinOfTheReleasesOwnBytesIsNoNewerDeploy(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.setSecret("one")
	s.put(web, `{"spec": {"image": "v1", "envFrom": [{"secretRef": {"name": "db"}}]}}`)
	s.settle(isReady, "dev/web")
	s.release("r", `{"changes": [{"app": "@dev/web", "image": "v2"}]}`)
	s.settle(isReady, "dev/web")
	s.reach("r", "SUCCEEDED web=READY")
	s.patch(web, `{"spec": {"image": "v3"}}`).App(t)
	require.Equal(t, hashOf("v2"), s.post(web+":rollback", "").App(t).GetPinnedDigest())
	s.settle(isReady, "dev/web")
	s.setSecret("two")

	require.Equal(t, "ROLLING_BACK web=ROLLING_BACK", statesOf(releaseIn(t, s.decide("r", "rollback", ""))))
	require.Equal(t, "v1", s.imageAt("dev/web"))
}
