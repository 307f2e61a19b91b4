package server_test

import (
	"fmt"
	"iter"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

const secretive = `{"image": "v1", "env": [{"name": "DB", "value": "pg://hunter2-secret"}], "files": [{"path": "/key", "content": "hunter2-file"}],
	"sidecars": [{"name": "proxy", "image": "v1", "env": [{"name": "KEY", "value": "hunter2-sidecar"}]}],
	"jobs": [{"name": "nightly", "schedule": "0 3 * * *", "command": ["run", "hunter2-command"], "env": [{"name": "KEY", "value": "hunter2-job"}]}],
	"args": ["--password=hunter2-args"], "lifecycle": {"preStop": {"exec": {"command": ["logout", "hunter2-hook"]}}},
	"livenessProbe": {"httpGet": {"port": 80, "httpHeaders": [{"name": "Authorization", "value": "hunter2-header"}]}},
	"podPatch": {"hostname": "hunter2-patch"}}`

// watchAll returns the next change of a watch over "-", each time it is called.
func (a *api) watchAll() func() (*pb.WatchAppServicesResponse, error) {
	next, stop := iter.Pull2(a.Watch(testkit.Context(a.t), &pb.WatchAppServicesRequest{Environment: "-"}))
	a.t.Cleanup(stop)
	return func() (*pb.WatchAppServicesResponse, error) {
		for {
			if event, err, _ := next(); err != nil || event.GetAppService() != nil {
				return event, err
			}
		}
	}
}

func TestViewersSeeNamesAndPathsButNoValues(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.patch("/v1/environments/dev", `{"policy": {"allowPodPatch": true}}`).Into(t, new(pb.Environment))
	r := a.connect()
	a.deploy(r, web, `{"image": "v0"}`)
	logged := proto.CloneOf(crash)
	logged.LogTail = "connecting with hunter2-from-a-secret"
	a.settle(r, a.put(web, `{"spec": `+secretive+`}`), pb.AppServiceStatus_FAILED, logged)
	viewer := a.as(a.issue(`{"role": "viewer", "environment": "dev"}`).GetSecret())

	for _, path := range []string{web, apps, "/v1/environments/-/appServices", web + ":wait", web + "/revisions", web + "/revisions/2"} {
		require.Contains(t, a.get(path).Body, "hunter2-sidecar", path)
		seen := viewer.get(path).Body
		require.NotContains(t, seen, "hunter2", path)
		for _, kept := range []string{`"DB"`, `"/key"`, "cannot reach [redacted]", `"redacted"`} {
			require.Contains(t, seen, kept, path)
		}
	}
	event, err := viewer.watchAll()()
	require.NoError(t, err)
	require.NotContains(t, event.String(), "hunter2")

	// Sent back by someone who may write, it would wipe the values.
	a.call(http.MethodPut, web, viewer.get(web).Body).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "redacted")
	a.patch(web, viewer.get(web).Body).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "redacted")

	a.post(web+":rollback", "").App(t)
	for _, path := range []string{web, web + ":wait?generation=2", web + "/revisions", web + "/events"} {
		require.Contains(t, viewer.get(path).Body, "CRASH_LOOP", path)
		require.NotContains(t, viewer.get(path).Body, "hunter2", path)
	}
}

func TestListsAndWatchesOverAllShowOnlyWhatTheCallerMaySee(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.addEnvironment("bank", `"team": "bank"`)
	a.addEnvironment("shop", `"team": "shop"`)
	in := func(environment string) string { return "/v1/environments/" + environment + "/appServices/web" }
	for _, environment := range []string{"bank", "dev", "shop"} {
		a.put(in(environment), nginx)
	}
	team := a.as(a.issue(`{"role": "viewer", "environment": "dev"}, {"role": "deployer", "selector": {"team": "shop"}}`).GetSecret())

	var listed []string
	for app, err := range team.Apps(t.Context(), &pb.ListAppServicesRequest{Environment: "-", PageSize: 1}) {
		require.NoError(t, err)
		listed = append(listed, fmt.Sprint(app.GetName(), " ", app.GetRedacted()))
	}
	require.Equal(t, []string{"environments/dev/appServices/web true", "environments/shop/appServices/web false"}, listed)
	for _, path := range []string{"/v1/environments", "/v1/environments/-/events"} {
		seen := team.get(path).Body
		require.Contains(t, seen, "environments/shop", path)
		require.NotRegexp(t, `bank|tokens/|clusters/`, seen, path)
	}

	next := team.watchAll()
	expect := func(want string) {
		t.Helper()
		event, err := next()
		require.NoError(t, err)
		require.Equal(t, want, fmt.Sprint(event.GetType(), " /v1/", event.GetAppService().GetName()))
	}
	expect("CHANGED " + in("dev"))
	expect("CHANGED " + in("shop"))
	// The feed may repeat what the listing showed, so go on from a change that is surely new.
	a.put(in("dev")+"2", nginx)
	for event, err := next(); event.GetAppService().GetName() != "environments/dev/appServices/web2"; event, err = next() {
		require.NoError(t, err)
		require.NotContains(t, event.GetAppService().GetName(), "bank")
	}
	a.put(in("bank"), `{"spec": {"image": "v2"}}`)
	deleted := a.call(http.MethodDelete, in("shop"), "").App(t)
	expect("CHANGED " + in("shop"))
	a.connect().confirm(deleted)
	expect("DELETED " + in("shop"))
	a.patch("/v1/environments/bank", `{"labels": {"team": "shop"}}`).Into(t, new(pb.Environment))
	expect("CHANGED " + in("bank"))
}

func TestPromoteNeedsToReadTheSourceAndAReplayIsAuthorizedAgain(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.patch("/v1/environments/dev", `{"labels": {"team": "shop"}}`).Into(t, new(pb.Environment))
	a.addEnvironment("staging", "")
	a.deploy(a.connect(), "/v1/environments/staging/appServices/web", `{"image": "v2"}`)
	a.put(web, nginx)
	promote := func(by *api, source string) testkit.Response {
		return by.call(http.MethodPost, web+":promote", `{"source": "environments/`+source+`/appServices/web"}`, "Idempotency-Key", "k")
	}
	writer := a.as(a.issue(`{"role": "admin", "environment": "dev"}`).GetSecret())
	promote(writer, "staging").Failed(t, http.StatusForbidden, "PERMISSION_DENIED")
	promote(writer, "ghost").Failed(t, http.StatusForbidden, "PERMISSION_DENIED")

	both := a.as(a.issue(`{"role": "deployer", "selector": {"team": "shop"}}, {"role": "viewer", "environment": "staging"}`).GetSecret())
	promote(both, "staging").App(t)
	require.Equal(t, "true", promote(both, "staging").Header.Get("Idempotent-Replayed"))
	require.Empty(t, promote(a, "staging").Header.Get("Idempotent-Replayed"), "keys are per caller")

	next := both.watchOne("dev")
	a.patch("/v1/environments/dev", `{"labels": null}`).Into(t, new(pb.Environment))
	promote(both, "staging").Failed(t, http.StatusForbidden, "PERMISSION_DENIED")
	require.Equal(t, pb.Failure_PERMISSION_DENIED, client.Reason(next()))
}

// watchOne opens a watch, and returns a function that waits for its end.
func (a *api) watchOne(environment string) func() error {
	a.t.Helper()
	stream, err := a.WatchAppServices(testkit.Context(a.t), &pb.WatchAppServicesRequest{Environment: environment})
	require.NoError(a.t, err)
	_, err = stream.Recv()
	require.NoError(a.t, err)
	return func() (err error) {
		for err == nil {
			_, err = stream.Recv()
		}
		return err
	}
}

func TestAFreezeAllowsOnlyRollbackScaleAndPause(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	a.deploy(r, web, `{"image": "v1"}`)
	a.put(web, `{"spec": {"image": "unproven"}}`)
	a.deploy(r, web, `{"image": "v2"}`)
	a.deploy(r, apps+"/canary", `{"image": "v3"}`)
	a.patch("/v1/environments/dev", `{"policy": {"frozen": true}}`).Into(t, new(pb.Environment))
	for _, refused := range []testkit.Response{
		a.patch(web, nginx), a.patch(web, `{"labels": {"a": "b"}}`), a.post(web+":restart", ""), a.call(http.MethodDelete, web, ""),
		a.call(http.MethodPut, apps+"/new", nginx), a.post(web+":promote", `{"source": "environments/dev/appServices/canary"}`),
	} {
		refused.Failed(t, http.StatusBadRequest, "POLICY_VIOLATION")
		require.Contains(t, refused.Body, "policy.frozen")
	}
	a.put(web, `{"spec": {"image": "v2"}}`)
	a.post(web+":pause", "").App(t)
	a.post(web+":resume", "").App(t)
	a.post(web+":rollback", `{"revision": 2}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "revision")
	require.Equal(t, "v1", a.post(web+":rollback", "").App(t).GetSpec().GetImage())
	a.post(web+":scale", `{"replicas": 9}`).App(t)
	a.patch(web, nginx).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION")
}

func TestConcurrentCreatesStopAtMaxApps(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.patch("/v1/environments/dev", `{"policy": {"maxApps": 3}}`).Into(t, new(pb.Environment))
	a.put(web, nginx)
	var created, refused atomic.Int32
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			_, err := a.CreateAppService(t.Context(), &pb.CreateAppServiceRequest{
				Environment: "dev", AppServiceId: fmt.Sprint("app-", i), AppService: &pb.AppService{Spec: &pb.AppServiceSpec{Image: "v1"}},
			})
			if err == nil {
				created.Add(1)
			} else if client.Reason(err) == pb.Failure_POLICY_VIOLATION {
				refused.Add(1)
			}
		})
	}
	writers.Wait()
	require.Equal(t, []int32{2, 10}, []int32{created.Load(), refused.Load()})
	require.Contains(t, a.call(http.MethodPut, apps+"/extra?validateOnly=true", nginx).Body, "policy.maxApps")
	a.put(web, `{"spec": {"image": "v2"}}`)
}

func TestChangesToTokensPolicyAndClustersAreInTheHistory(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	token := a.issue(`{"role": "admin", "environment": "-"}`)
	root := a.as(token.GetSecret())
	root.patch("/v1/environments/dev", `{"policy": {"frozen": true, "maxReplicas": 9}}`).Into(t, new(pb.Environment))
	root.post("/v1/clusters/local:markGone", "").Into(t, new(pb.Cluster))
	a.call(http.MethodDelete, "/v1/"+token.GetName(), "").Into(t, new(pb.Token))

	var got []string
	for _, event := range a.events("/v1/environments/-", "") {
		got = append(got, fmt.Sprintf("%s: %s: %s", event.GetActor(), event.GetResource(), event.GetSummary()))
	}
	name := token.GetName()
	require.Equal(t, []string{
		"admin: clusters/local: Created.",
		"admin: environments/dev: Created.",
		"admin: " + name + `: Issued "ci": admin of -.`,
		"ci (" + name + "): environments/dev: Changed policy.frozen from unset to true, policy.maxReplicas from unset to 9.",
		"ci (" + name + "): clusters/local: Changed gone.",
		"admin: " + name + `: Revoked "ci": admin of -.`,
	}, got)
	require.Len(t, a.as(a.issue(`{"role": "deployer", "environment": "-"}`).GetSecret()).events("/v1/environments/-", ""), 2)
}

func TestAnEnvironmentsIdCarriesNothingOverToTheNextTeam(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	var list pb.ListAppServicesResponse
	a.get(apps).Into(t, &list)
	a.put(web, `{"spec": {"image": "nginx", "env": [{"name": "KEY", "value": "hunter2"}]}}`)
	a.call(http.MethodDelete, web, "").App(t)
	a.post("/v1/clusters/local:markGone", "").Into(t, new(pb.Cluster))
	testkit.Eventually(t, func(c *assert.CollectT) {
		require.Equal(c, http.StatusOK, a.call(http.MethodDelete, "/v1/environments/dev", "").Code)
	})
	a.post("/v1/environments?environmentId=dev", `{"cluster": "local"}`).Into(t, new(pb.Environment))

	heir := a.as(a.issue(`{"role": "deployer", "environment": "dev"}`).GetSecret())
	for _, path := range []string{"/v1/environments/dev/events", "/v1/environments/-/events", web + "/events"} {
		require.Contains(t, a.get(path).Body, "nginx", path)
		require.NotContains(t, heir.get(path).Body, "nginx", path)
	}
	stream, err := heir.WatchAppServices(testkit.Context(t), &pb.WatchAppServicesRequest{Environment: "dev", Cursor: list.GetCursor()})
	require.NoError(t, err)
	for event := new(pb.WatchAppServicesResponse); event.GetType() != pb.WatchAppServicesResponse_DELETED; {
		event, err = stream.Recv()
		require.NoError(t, err)
		require.Nil(t, event.GetAppService().GetSpec())
	}
}
