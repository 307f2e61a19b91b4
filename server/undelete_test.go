package server_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
)

// removeWeb deletes the app web, and waits until it is gone.
func (a *api) removeWeb(cluster reconciler) {
	a.t.Helper()
	cluster.confirm(a.call(http.MethodDelete, web, "").App(a.t))
	testkit.Eventually(a.t, func(c *assert.CollectT) { assert.Equal(c, http.StatusNotFound, a.get(web).Code) })
}

func TestUndeleteBringsBackTheLastSpecAndTheRevisions(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	cluster := a.connect()
	a.post(web+":undelete", `{}`).Failed(t, http.StatusNotFound, "NOT_FOUND")
	a.put(web, nginx)
	deleted := a.put(web, `{"labels": {"team": "shop"}, "spec": {"image": "nginx:1.28"}}`)
	a.post(web+":undelete", `{}`).Failed(t, http.StatusConflict, "ALREADY_EXISTS")
	a.removeWeb(cluster)

	succeeded(t, a.post(web+":undelete", `{"validateOnly": true}`))
	back := a.post(web+":undelete", `{"requestId": "once"}`).App(t)
	testkit.EqualProto(t, back, a.post(web+":undelete", `{"requestId": "once"}`).App(t))
	testkit.EqualProto(t, deleted.GetSpec(), back.GetSpec())
	require.Equal(t, deleted.GetLabels(), back.GetLabels())
	require.NotEqual(t, deleted.GetUid(), back.GetUid())
	require.EqualValues(t, 3, back.GetGeneration())
	require.Len(t, a.eventsOf(pb.Event_UNDELETED), 1)
	require.Equal(t, "nginx:1.27", a.post(web+":rollback", `{"revision": 1}`).App(t).GetSpec().GetImage())
}

func TestUndeleteIsNoWayRoundARule(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(web, requesting("2", 1))
	a.removeWeb(a.connect())
	for policy, reason := range map[string]string{
		`{"requiredApprovals": 1}`: "APPROVAL_REQUIRED", `{"frozen": true}`: "POLICY_VIOLATION",
		`{"quota": {"cpu": 1}}`: "POLICY_VIOLATION", `{"minReplicas": 2}`: "POLICY_VIOLATION",
	} {
		a.change(devEnvironment+"?updateMask=policy,policy.frozen", `{"policy": `+policy+`}`)
		require.Contains(t, a.post(web+":undelete", `{}`).Body, reason, policy)
	}

	// The id may now be another team's, which must not get the variables of this one's apps.
	succeeded(t, a.call(http.MethodDelete, devEnvironment, ""))
	a.addEnvironment("dev", "")
	a.post(web+":undelete", `{}`).Failed(t, http.StatusNotFound, "NOT_FOUND")
}

func TestRunningImageFindsWhatPodsRunByFullName(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	const digest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	cluster, app := a.connect(), a.put(web, nginx)
	a.put(apps+"/pending", nginx)
	runs := func(images ...string) {
		cluster.send(app, &pb.AppReport{News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{ObservedGeneration: new(int32(1)), Images: images, ImageDigest: digest}}})
		testkit.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, images, a.get(web).App(t).GetStatus().GetImages()) })
	}
	runs("busybox", "ghcr.io/acme/proxy:2@"+digest, "nginx:1.26", "nginx:1.27")

	page := new(pb.ListAppServicesResponse)
	for filter, want := range map[string][]string{
		`runningImage = "docker.io/library/nginx:1.26"`: {"web"},
		`runningImage = "nginx"`:                        {"web"},
		`runningImage = "nginx:1.2*"`:                   {"web"},
		`runningImage = "nginx@` + digest + `"`:         {"web"},
		`runningImage = "busybox:latest"`:               {"web"},
		`runningImage = "ghcr.io/acme/proxy:2"`:         {"web"},
		`runningImage:"acme/"`:                          {"web"},
		`runningImage = "nginx:1.2"`:                    nil,
		`runningImage = "acme/proxy:2"`:                 nil,
		`runningImage != "nginx"`:                       {"pending"},
		`id = "pen*"`:                                   {"pending"},
	} {
		a.get(apps+"?filter="+url.QueryEscape(filter)).Into(t, page)
		var found []string
		for _, app := range page.GetAppServices() {
			found = append(found, names.ID(app.GetName()))
		}
		require.Equal(t, want, found, filter)
	}

	// A watcher hears when the last old pod has gone, although the app then no longer matches.
	watch, err := a.WatchAppServices(testkit.Context(t), &pb.WatchAppServicesRequest{
		Environment: "dev", Filter: `runningImage = "nginx:1.26" AND id = "web"`, Cursor: page.GetCursor(),
	})
	require.NoError(t, err)
	runs("nginx:1.27")
	for event := new(pb.WatchAppServicesResponse); len(event.GetAppService().GetStatus().GetImages()) != 1; {
		event, err = watch.Recv()
		require.NoError(t, err)
	}
}
