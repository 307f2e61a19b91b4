package server_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
)

// shipping is a server with the environments dev and prod, whose cluster the test speaks for.
type shipping struct {
	*api
	cluster reconciler
}

func newShipping(t *testing.T) shipping {
	a := serve(t, "secret")
	a.addEnvironment("prod", "")
	return shipping{a, a.connect()}
}

func (s shipping) with(grants ...string) shipping {
	var objects []string
	for _, grant := range grants {
		role, environment, _ := strings.Cut(grant, ":")
		objects = append(objects, fmt.Sprintf(`{"role": %q, "environment": %q}`, role, environment))
	}
	return shipping{s.as(s.issue(strings.Join(objects, ",")).GetSecret()), s.cluster}
}

// spellOut turns each @ENVIRONMENT/ID in a text into an app's resource name.
func spellOut(text string) string {
	return regexp.MustCompile(`@(\w+)/(\w+)`).ReplaceAllString(text, "environments/$1/appServices/$2")
}

func (s shipping) appAt(short string) *pb.AppService {
	s.t.Helper()
	return s.get(spellOut("/v1/@" + short)).App(s.t)
}

func (s shipping) imageAt(short string) string { return s.appAt(short).GetSpec().GetImage() }

func hashOf(image string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(image))) }

// settle has the cluster report on the present generation of some apps, and waits until that is stored.
func (s shipping) settle(state pb.AppServiceStatus_State, apps ...string) {
	s.t.Helper()
	for _, short := range apps {
		app := s.appAt(short)
		status := &pb.AppServiceStatus{State: state, ObservedGeneration: new(app.GetGeneration()), ImageDigest: hashOf(app.GetSpec().GetImage())}
		if state == pb.AppServiceStatus_READY {
			status.ReadyGeneration = status.ObservedGeneration
		} else {
			status.Problems = []*pb.Problem{{Reason: "CRASH_LOOP", Message: "it printed hunter2hunter2", LogTail: "last words"}}
		}
		s.cluster.send(app, &pb.AppReport{News: &pb.AppReport_Status{Status: status}})
		require.Eventually(s.t, func() bool { return s.appAt(short).GetStatus().GetObservedGeneration() == app.GetGeneration() }, testkit.Patience, 10*time.Millisecond)
	}
}

// running creates apps that are ready with the image v1.
func (s shipping) running(apps ...string) {
	for _, short := range apps {
		s.put(spellOut("/v1/@"+short), `{"spec": {"image": "v1"}}`)
	}
	s.settle(pb.AppServiceStatus_READY, apps...)
}

func (s shipping) tryRelease(id, body string) testkit.Response {
	s.t.Helper()
	return s.post("/v1/releases?releaseId="+id, spellOut(body))
}

func releaseIn(t *testing.T, response testkit.Response) *pb.Release {
	t.Helper()
	release := new(pb.Release)
	response.Into(t, release)
	return release
}

func (s shipping) release(id, body string) *pb.Release {
	s.t.Helper()
	return releaseIn(s.t, s.tryRelease(id, body))
}

func (s shipping) decide(id, verb, body string) testkit.Response {
	s.t.Helper()
	return s.post("/v1/releases/"+id+":"+verb, body)
}

// statesOf is a release in one line, such as "ROLLING_OUT api=READY web=STORED".
func statesOf(release *pb.Release) string {
	text := release.GetState().String()
	for _, c := range release.GetChanges() {
		text += " " + names.ID(c.GetApp()) + "=" + c.GetState().String()
	}
	return text
}

// reach waits until a release is in some states.
func (s shipping) reach(id, states string) *pb.Release {
	s.t.Helper()
	release := releaseIn(s.t, s.get("/v1/releases/"+id))
	for statesOf(release) != states {
		latest, err := s.WaitRelease(s.t.Context(), &pb.WaitReleaseRequest{ReleaseId: id, KnownEtag: release.GetEtag(), Timeout: durationpb.New(testkit.Patience)})
		require.NoError(s.t, err)
		require.NotEqual(s.t, release.GetEtag(), latest.GetEtag(), "it stays at %s, and should reach %s: %s", statesOf(release), states, release.GetSummary())
		release = latest
	}
	return release
}

func requireRefusal(t *testing.T, response testkit.Response, code int, words ...string) {
	t.Helper()
	require.Equal(t, code, response.Code, response.Body)
	for _, word := range words {
		require.Contains(t, response.Body, word)
	}
}

const (
	isReady   = pb.AppServiceStatus_READY
	hasFailed = pb.AppServiceStatus_FAILED
	twoWaves  = `"changes": [{"app": "@dev/web", "image": "v2", "wave": 2}, {"app": "@dev/api", "image": "v2"}, {"app": "@prod/cart", "image": "v2"}]`
)

func TestWavesGoInOrderAndAreCreditedToTheAuthor(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api", "prod/cart", "dev/web")
	request := func() testkit.Response {
		return s.call(http.MethodPost, "/v1/releases?releaseId=r", spellOut(`{"message": "v2", `+twoWaves+`}`), "Idempotency-Key", "k")
	}
	require.Equal(t, "ROLLING_OUT web=PENDING api=STORED cart=STORED", statesOf(releaseIn(t, request())))
	require.Equal(t, "true", request().Header.Get("Idempotent-Replayed"))

	s.settle(isReady, "dev/api")
	s.reach("r", "ROLLING_OUT web=PENDING api=READY cart=STORED")
	require.Equal(t, "v1", s.imageAt("dev/web"))
	s.settle(isReady, "prod/cart")
	s.reach("r", "ROLLING_OUT web=STORED api=READY cart=READY")
	s.settle(isReady, "dev/web")
	assert.Equal(t, s.rest+"/releases/r", s.reach("r", "SUCCEEDED web=READY api=READY cart=READY").GetConsoleUrl())

	var revision pb.Revision
	s.get(web+"/revisions/2").Into(t, &revision)
	assert.Equal(t, []string{"admin", "v2", "releases/r"}, []string{revision.GetAuthor(), revision.GetMessage(), revision.GetRelease()})
	for _, environment := range []string{"dev", "prod"} {
		events := s.get("/v1/environments/" + environment + `/events?filter=resource="releases/r"`).Body
		assert.Regexp(t, `(?s)RELEASE_SUCCEEDED.*RELEASE_CREATED`, events)
	}
	requireRefusal(t, s.decide("r", "cancel", ""), 400, "WRONG_STATE")
}

func TestAWaveIsCheckedAndStoredAsAWhole(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	routed := func(host string) string {
		return `{"image": "v1", "ports": [{"containerPort": 80}], "routes": [{"host": "` + host + `.example.com"}]}`
	}
	s.put(apps+"/a", `{"spec": `+routed("a")+`}`)
	s.put(apps+"/b", `{"spec": `+routed("b")+`}`)
	tooMany := strings.Repeat(`{"app": "@dev/a", "image": "x"},`, 200) + `{"app": "@dev/a", "image": "x"}`
	for changes, want := range map[string]string{
		`{"app": "@dev/a", "image": "v2"}, {"app": "@dev/c", "spec": ` + routed("b") + `, "wave": 2}`: "changes[1].spec.routes[0]: b.example.com is already served",
		`{"app": "@dev/a", "image": "v2"}, {"app": "@dev/none", "image": "v2"}`:                       "appServices/none does not exist",
		`{"app": "@dev/a", "image": "v2"}, {"app": "@nowhere/a", "spec": {"image": "v2"}}`:            "environments/nowhere does not exist",
		`{"app": "@dev/a", "image": "v2"}, {"app": "@dev/a", "restart": true}`:                        "give each app one change",
		`{"app": "@dev/a", "image": "v2", "restart": true}`:                                           "only one of",
		`{"app": "@dev/a", "image": "v2", "etag": "old"}`:                                             "ETAG_MISMATCH",
		`{"app": "@dev/a", "image": "NOT AN IMAGE"}`:                                                  "changes[0].spec.image",
		`{"app": "@dev/a", "patch": {"spec": {"imge": "x"}}}`:                                         "did you mean",
		`{"app": "@dev/a", "patch": {"paused": true}}`:                                                "can set only spec",
		`{"app": "@dev/a", "promote": "@dev/b"}`:                                                      "SOURCE_NOT_READY",
		tooMany:                                                                                       "at most 200 changes",
	} {
		assert.Contains(t, s.tryRelease("r", `{"changes": [`+changes+`]}`).Body, want)
	}
	require.Equal(t, "v1", s.imageAt("dev/a"))
	requireRefusal(t, s.get("/v1/releases/r"), 404)

	s.release("swap", `{"changes": [{"app": "@dev/a", "spec": `+routed("b")+`}, {"app": "@dev/b", "spec": `+routed("a")+`}]}`)
	require.Equal(t, "b.example.com", s.appAt("dev/a").GetSpec().GetRoutes()[0].GetHost())
}

// wholeCores returns a spec with some pods of one core each.
func wholeCores(pods int) string {
	return fmt.Sprintf(`{"image": "v1", "replicas": %d, "resources": {"requests": {"cpu": "1"}}}`, pods)
}

func TestAWaveCanUseWhatAnEarlierOneFreesByADelete(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.change(devEnvironment, `{"policy": {"maxApps": 1, "quota": {"cpu": "4"}}}`)
	s.put(apps+"/old", `{"spec": `+wholeCores(4)+`}`)
	s.settle(isReady, "dev/old")
	s.release("r", `{"changes": [{"app": "@dev/old", "delete": {}}, {"app": "@dev/fresh", "spec": `+wholeCores(4)+`, "wave": 2}]}`)
	s.cluster.confirm(s.appAt("dev/old"))
	s.reach("r", "ROLLING_OUT old=READY fresh=STORED")
}

func TestAWaveThatIsRefusedLaterIsNotStoredInPart(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api", "dev/web", "prod/web")
	s.release("r", `{"onFailure": "STOP", "changes": [{"app": "@dev/api", "image": "v2"}, {"app": "@dev/web", "image": "v2", "wave": 2}, {"app": "@prod/web", "image": "v2", "wave": 2}]}`)
	s.patch("/v1/environments/prod", `{"policy": {"frozen": true}}`).Into(t, new(pb.Environment))
	s.settle(isReady, "dev/api")
	require.Contains(t, s.reach("r", "FAILED api=READY web=PENDING web=REFUSED").GetSummary(), "prod/web (POLICY_VIOLATION)")
	require.Equal(t, "v1", s.imageAt("dev/web"))

	const urgent = `{"message": "urgent", "changes": [{"app": "@prod/web", "image": "v3"}]}`
	requireRefusal(t, s.with("deployer:prod").tryRelease("fix&breakGlass=true", urgent), 403, "admin")
	s.with("admin:prod").release("fix&breakGlass=true", urgent)
	require.Contains(t, s.get("/v1/environments/prod/events").Body, "BREAK_GLASS")
}

func TestAClusterHearsOfADependencyFirst(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.put(apps+"/probe", nginx)
	require.Equal(t, "probe", names.ID(s.cluster.nextIntent().GetAppService().GetName()))
	s.release("r", `{"changes": [{"app": "@dev/api", "spec": {"image": "v1", "dependsOn": [{"appService": "db"}]}}, {"app": "@dev/db", "spec": {"image": "v1"}}]}`)
	require.Equal(t, "db", names.ID(s.cluster.nextIntent().GetAppService().GetName()))
}

func TestReleasesThatShareAnAppTakeTurns(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api", "dev/web")
	s.release("first", `{"changes": [{"app": "@dev/api", "image": "v2"}]}`)
	second := s.release("second", `{"changes": [{"app": "@dev/web", "image": "v3"}, {"app": "@dev/api", "image": "v3", "wave": 2}]}`)
	require.Contains(t, second.GetSummary(), "It waits for releases/first")
	require.Contains(t, s.release("third", `{"changes": [{"app": "@dev/web", "image": "v4"}]}`).GetSummary(), "It waits for releases/second")

	s.settle(isReady, "dev/api")
	s.reach("second", "ROLLING_OUT web=STORED api=PENDING")
	releaseIn(t, s.decide("second", "cancel", ""))
	s.reach("third", "ROLLING_OUT web=STORED")
	require.Equal(t, []string{"v2", "v4"}, []string{s.imageAt("dev/api"), s.imageAt("dev/web")})

	var page pb.ListReleasesResponse
	s.get(spellOut("/v1/releases?app=@dev/api&pageSize=1")).Into(t, &page)
	require.Equal(t, "CANCELLED web=STORED api=PENDING", statesOf(page.GetReleases()[0]))
	require.NotEmpty(t, page.GetNextPageToken())
}

func TestAClusterThatIsAwayHoldsItsWaveUntilTheDeadline(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api", "dev/web")
	s.post("/v1/clusters/local:markGone", "").Into(t, new(pb.Cluster))
	require.Eventually(t, func() bool { return s.appAt("dev/api").GetStatus().GetState() == pb.AppServiceStatus_UNKNOWN }, testkit.Patience, 10*time.Millisecond)

	held := s.release("r", `{"waveTimeout": "1s", "changes": [{"app": "@dev/api", "image": "v2"}, {"app": "@dev/web", "image": "v2", "wave": 2}]}`)
	require.Regexp(t, `has until 20\S+ to become ready. dev/api: Its cluster, local, is not connected`, held.GetSummary())
	require.Contains(t, s.reach("r", "ROLLED_BACK api=ROLLED_BACK web=PENDING").GetSummary(), "CLUSTER_DISCONNECTED")
	require.Equal(t, "v1", s.imageAt("dev/api"))

	var plan pb.ReleasePlan
	s.post("/v1/releases:plan", spellOut(`{"changes": [{"app": "@dev/api", "image": "v2"}]}`)).Into(t, &plan)
	require.True(t, plan.GetChanges()[0].GetUnchecked())
}

func TestACallerSeesOnlyTheirOwnPartOfARelease(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api", "prod/api", "prod/vault")
	const body = `{"changes": [{"app": "@dev/api", "promote": "@prod/api"}, {"app": "@prod/vault", "image": "v2"},
		{"app": "@dev/web", "spec": {"image": "v1", "env": [{"name": "PASSWORD", "value": "hunter2hunter2"}]}}]}`
	requireRefusal(t, s.with("deployer:dev", "viewer:prod").tryRelease("r", body), 403)
	requireRefusal(t, s.with("deployer:dev").tryRelease("r", `{"changes": [{"app": "@dev/api", "promote": "@prod/api"}]}`), 403)
	s.release("r", body)
	s.settle(hasFailed, "dev/web", "prod/vault")
	s.reach("r", "ROLLING_BACK api=READY vault=ROLLING_BACK web=ROLLING_BACK")

	viewer := s.with("viewer:dev")
	for _, path := range []string{"/v1/releases/r", "/v1/releases", "/v1/releases/r:wait?timeout=0s", "/v1/environments/dev/events"} {
		assert.Contains(t, viewer.get(path).Body, "releases/r")
		assert.NotRegexp(t, `prod|vault|hunter2`, viewer.get(path).Body, path)
	}
	assert.True(t, releaseIn(t, viewer.get("/v1/releases/r")).GetPartial())
	assert.NotContains(t, viewer.get("/v1/releases?environment=prod").Body, "releases/r")
	assert.Contains(t, s.with("deployer:dev").get("/v1/releases/r").Body, "hunter2")

	s.addEnvironment("other", "")
	outsider := s.with("admin:other")
	assert.Equal(t, strings.Replace(outsider.get("/v1/releases/x").Body, "releases/x", "releases/r", 1), outsider.get("/v1/releases/r").Body)
	requireRefusal(t, outsider.decide("r", "cancel", ""), 404)
}

func TestAReleaseDoesNotWriteToALaterEnvironmentOfTheSameID(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	s.running("dev/api")
	s.release("late", `{"onFailure": "STOP", "changes": [{"app": "@dev/api", "image": "v2"}, {"app": "@prod/web", "spec": {"image": "v1"}, "wave": 2}]}`)
	succeeded(t, s.call(http.MethodDelete, "/v1/environments/prod", ""))
	s.addEnvironment("prod", `"team": "bank"`)
	s.settle(isReady, "dev/api")
	s.reach("late", "FAILED api=READY web=REFUSED")
	require.Equal(t, http.StatusNotFound, s.get(prodWeb).Code)
}

func TestAViewersPlanTellsNothingOfHiddenValues(t *testing.T) {
	t.Parallel()
	s := newShipping(t)
	withPassword := func(password string) string {
		return `{"image": "v1", "env": [{"name": "PASSWORD", "value": "` + password + `"}]}`
	}
	s.put(web, `{"spec": `+withPassword("hunter2hunter2")+`}`)
	s.post("/v1/clusters/local:markGone", "").Into(t, new(pb.Cluster))
	plan := func(by shipping, change string) string {
		response := by.post("/v1/releases:plan", spellOut(`{"changes": [{"app": "@dev/web", `+change+`}]}`))
		response.Into(t, new(pb.ReleasePlan))
		return response.Body
	}
	viewer := s.with("viewer:dev")
	for _, policy := range []string{`{}`, `{"quota": {"cpu": "1"}}`, `{"quota": null, "requiredApprovals": 1}`, `{"frozen": true}`} {
		s.patch("/v1/environments/dev", `{"policy": `+policy+`}`).Into(t, new(pb.Environment))
		for _, form := range []string{`"spec": %s`, `"patch": {"spec": %s}`, `"etag": "old", "spec": %s`} {
			right, wrong := plan(viewer, fmt.Sprintf(form, withPassword("hunter2hunter2"))), plan(viewer, fmt.Sprintf(form, withPassword("guess")))
			assert.Equal(t, right, wrong, "%s with %s", form, policy)
			assert.NotContains(t, wrong, "hunter2")
		}
	}
	s.patch("/v1/environments/dev", `{"policy": {"frozen": false}}`).Into(t, new(pb.Environment))
	assert.Contains(t, plan(s, `"spec": `+withPassword("guess")), "hunter2")
	assert.Regexp(t, `"restartsPods": ?true`, plan(viewer, `"image": "v2"`))
	assert.Equal(t, int32(1), s.appAt("dev/web").GetGeneration())
}
