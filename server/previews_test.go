package server_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

const (
	fork    = devEnvironment + ":fork"
	pr1     = "/v1/environments/pr-1"
	pr1Web  = pr1 + "/appServices/web"
	shopWeb = `{"spec": {"image": "shop/web:1", "replicas": 3, "ports": [{"containerPort": 80}], "routes": [{"host": "shop.example.com"}]}}`
)

// servePreviews returns a server whose "dev" can be forked, as its admin of all and a deployer of "dev" see it.
func servePreviews(t *testing.T) (a, deployer *api) {
	a = serveTeams(t)
	a.change(devEnvironment, `{"policy": {"minReplicas": 2, "previews": {"max": 3, "maxTtl": "7200s", "hostSuffix": "preview.example.com"}}}`)
	a.put(web, shopWeb)
	return a, a.holding(deployerOfDev)
}

func (a *api) fork(body string) *pb.Environment {
	a.t.Helper()
	forked := new(pb.Environment)
	a.post(fork, body).Into(a.t, forked)
	return forked
}

func TestForkingAgainUpdatesAPreviewAndExtendsItsLife(t *testing.T) {
	t.Parallel()
	a, deployer := servePreviews(t)
	a.put(apps+"/old", nginx)
	first := deployer.fork(`{"environmentId": "pr-1", "ttl": "600s", "images": {"web": "shop/web:a"}}`)
	deployer.put(pr1+"/appServices/extra", nginx)
	succeeded(t, a.call(http.MethodDelete, apps+"/old", ""))

	const update = `{"environmentId": "pr-1", "images": {"web": "shop/web:b"}, "patches": {"web": {"spec": {"args": ["-v"], "routes": null}}}}`
	second := deployer.fork(update)
	require.Equal(t, first.GetNamespace(), second.GetNamespace())
	require.True(t, second.GetExpireTime().AsTime().After(first.GetExpireTime().AsTime()))
	copied := deployer.get(pr1Web).App(t)
	testkit.EqualProto(t, testkit.App(t, `{"spec": {"image": "shop/web:b", "args": ["-v"], "replicas": 1, "ports": [{"containerPort": 80}]}}`).GetSpec(), copied.GetSpec())
	require.True(t, deployer.get(pr1+"/appServices/old").App(t).GetDeletion().GetDeleteStorage())
	require.Nil(t, deployer.get(pr1+"/appServices/extra").App(t).GetDeleteTime())

	const once = `{"environmentId": "pr-2", "requestId": "once", "images": {"web": "shop/web:c"}, "patches": {"web": {}}}`
	testkit.EqualProto(t, deployer.fork(once), deployer.fork(once))

	deployer.fork(update)
	require.Equal(t, copied.GetEtag(), deployer.get(pr1Web).App(t).GetEtag(), "the same fork changes no app")
	require.Equal(t, "shop/web:1", a.get(web).App(t).GetSpec().GetImage())
}

func TestAPreviewThatCannotFollowItsSourceSaysWhatToDo(t *testing.T) {
	t.Parallel()
	a, deployer := servePreviews(t)
	const request = `{"environmentId": "pr-1"}`
	deployer.fork(request)
	for _, number := range []string{"80", "9090"} {
		a.patch(web, `{"spec": {"ports": [{"name": "http", "servicePort": 80, "containerPort": `+number+`}]}}`).App(t)
	}
	requireRefusal(t, deployer.post(fork, request), 400, "spec.ports[0].containerPort", "delete the preview and make it again")
}

func TestAPreviewFollowsAHostToAnAppOfAnotherName(t *testing.T) {
	t.Parallel()
	a, deployer := servePreviews(t)
	deployer.fork(`{"environmentId": "pr-1"}`)
	deleted := a.call(http.MethodDelete, web, "").App(t)
	a.connect().confirm(deleted)
	require.Equal(t, "DELETED", a.wait("?uid="+deleted.GetUid()))
	a.put(apps+"/shop", shopWeb)
	deployer.fork(`{"environmentId": "pr-1"}`)
	require.Len(t, deployer.get(pr1+"/appServices/shop").App(t).GetSpec().GetRoutes(), 1)
}

func TestAForkThatIsRefusedStoresNothing(t *testing.T) {
	t.Parallel()
	a, deployer := servePreviews(t)
	for body, field := range map[string]string{
		`"images": {"wbe": "shop/web:a"}`:                `images["wbe"]`,
		`"images": {"web": "Not An Image"}`:              `images["web"]`,
		`"patches": {"web": {"spec": {"replcas": 1}}}`:   `patches["web"].spec.replcas`,
		`"patches": {"web": {"spec": {"replicas": -1}}}`: `patches["web"].spec.replicas`,
	} {
		deployer.post(fork, `{"environmentId": "pr-1", `+body+`}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", field)
	}
	deployer.post(fork, `{"environmentId": "pr-1", "ttl": "7201s"}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "ttl")
	deployer.post(fork, `{"environmentId": "pr-1", "patches": {"web": {"spec": {"securityContext": {"privileged": true}}}}}`).
		Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.securityContext.privileged")
	deployer.fork(`{"environmentId": "pr-1", "validateOnly": true}`)
	a.post("/v1/environments/bank:fork", `{"environmentId": "pr-1"}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION")
	a.change(devEnvironment, `{"policy": {"requiredApprovals": 1}}`)
	refused := a.post(fork, `{"environmentId": "pr-1"}`)
	refused.Failed(t, http.StatusBadRequest, "POLICY_VIOLATION")
	require.Contains(t, refused.Body, "requiredApprovals")
	a.get(pr1).Failed(t, http.StatusNotFound, "NOT_FOUND")
}

func TestAPreviewsDeployerReachesNothingOutsideIt(t *testing.T) {
	t.Parallel()
	a, deployer := servePreviews(t)
	stranger := a.holding(`{"role": "admin", "environment": "planned"}, {"role": "admin", "selector": {"team": "bank"}}`)
	for _, taken := range []string{"bank", "dev", "planned"} {
		deployer.post(fork, `{"environmentId": "`+taken+`"}`).Failed(t, http.StatusConflict, "ALREADY_EXISTS")
	}
	require.Regexp(t, `^preview-kube-system-\w{8}$`, deployer.fork(`{"environmentId": "kube-system"}`).GetNamespace())

	deployer.fork(`{"environmentId": "pr-1"}`)
	require.Equal(t, "shop-pr-1.preview.example.com", deployer.get(pr1Web).App(t).GetSpec().GetRoutes()[0].GetHost())
	for _, host := range []string{"shop.example.com", "free.example.com", "shop-pr-2.preview.example.com", "*.preview.example.com"} {
		deployer.patch(pr1Web, `{"spec": {"routes": [{"host": "`+host+`"}]}}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.routes[0].host")
	}
	deployer.patch(pr1Web, `{"spec": {"routes": [{"host": "shop-bank-pr-1.preview.example.com"}]}}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.routes[0]")
	deployer.patch(pr1Web, `{"spec": {"preDeploy": {"command": ["migrate"]}}}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.preDeploy")
	denied(t, deployer.patch(pr1, `{"labels": {"team": "bank"}}`))
	denied(t, deployer.patch(pr1, `{"policy": null}`))
	denied(t, deployer.post(pr1+"/webhooks?webhookId=out", `{"url": "https://hooks.invalid/"}`))
	denied(t, deployer.call(http.MethodDelete, devEnvironment, ""))
	deployer.post(pr1+":fork", `{"environmentId": "pr-2"}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION")
	a.holding(adminOfDev).post("/v1/tokens", `{"displayName": "ci", "grants": [{"role": "viewer", "environment": "pr-1"}]}`).
		Failed(t, http.StatusBadRequest, "INVALID_FIELD", "grants[0].environment")

	denied(t, stranger.get(pr1Web))
	denied(t, stranger.call(http.MethodDelete, pr1, ""))
	viewer := a.holding(`{"role": "viewer", "environment": "dev"}`)
	require.True(t, viewer.get(pr1Web).App(t).GetRedacted())
	denied(t, viewer.call(http.MethodDelete, pr1, ""))
	require.False(t, a.holding(`{"role": "viewer", "environment": "-"}, `+deployerOfDev).get(pr1Web).App(t).GetRedacted())

	// A preview is no place to keep a right or a rule that its source has lost.
	former := a.holding(adminOfShop)
	succeeded(t, former.get(pr1Web))
	a.change(devEnvironment, `{"labels": {"team": "other"}, "policy": {"allowedRegistries": ["registry.example.com"]}}`)
	denied(t, former.get(pr1Web))
	deployer.patch(pr1Web, `{"spec": {"image": "shop/web:2"}}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.image")
}

func TestPreviewsAreCountedUnderConcurrentForks(t *testing.T) {
	t.Parallel()
	a, deployer := servePreviews(t)
	var forks sync.WaitGroup
	for i := range 8 {
		forks.Go(func() { deployer.post(fork, fmt.Sprintf(`{"environmentId": "pr-%d"}`, i)) })
	}
	forks.Wait()
	listed := new(pb.ListEnvironmentsResponse)
	a.get("/v1/environments?filter=source=dev").Into(t, listed)
	require.Len(t, listed.GetEnvironments(), 3)
}

func TestAPreviewExpiresOnAnotherServer(t *testing.T) {
	t.Parallel()
	first, deployer := servePreviews(t)
	deployer.fork(`{"environmentId": "pr-2"}`)
	deployer.fork(`{"environmentId": "pr-1", "ttl": "1s"}`)
	first.stop()

	a := serveOn(t, first.database, "secret")
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.True(c, a.get(pr1Web).App(t).GetDeletion().GetDeleteStorage())
	})
	a.call(http.MethodPut, pr1+"/appServices/late", nginx).Failed(t, http.StatusConflict, "BEING_DELETED")
	a.post(fork, `{"environmentId": "pr-1"}`).Failed(t, http.StatusConflict, "BEING_DELETED")

	succeeded(t, a.post("/v1/clusters/local:markGone", `{}`))
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, http.StatusNotFound, a.get(pr1).Code) })
	require.Nil(t, a.get(web).App(t).GetDeleteTime())

	// Its history stays its team's, even when another team takes the id.
	a.addEnvironment("pr-1", `"team": "bank"`)
	const everything, app = "/v1/environments/-/events?pageSize=1000", "environments/pr-1/appServices/web"
	require.Contains(t, a.holding(adminOfShop).get(everything).Body, app)
	require.NotContains(t, a.holding(`{"role": "admin", "selector": {"team": "bank"}}`).get(everything).Body, app)
	require.Nil(t, a.get("/v1/environments/pr-2/appServices/web").App(t).GetDeleteTime())
}

func TestARevocationReachesThePreviews(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	const copied, own = pr1 + "/secrets/db", "/v1/environments/pr-2/secrets/db"
	a.change(devEnvironment, `{"policy": {"previews": {"secrets": ["db"]}}}`)
	a.setSecret("leaked")
	a.put(web, withPassword)
	namespace := a.fork(`{"environmentId": "pr-1"}`).GetNamespace()
	a.setSecret("two")
	require.EqualValues(t, 1, versionOf(a.get(pr1Web).App(t)), "a rotation alone waits for the next fork")

	for range 2 {
		succeeded(t, a.post(dbSecret+":revoke", `{}`))
		require.EqualValues(t, 2, versionOf(a.get(pr1Web).App(t)))
	}
	cluster := a.connect()
	cluster.tell(&pb.SecretReport{Wanted: &pb.SecretCopy{Namespace: namespace, Name: copyOf(a.get(pr1Web).App(t))}})
	answer := cluster.await(func(response *pb.SyncResponse) bool { return response.GetSecrets().GetCopy() != nil })
	require.Equal(t, "two", fetched{answer.GetSecrets().GetCopy()}.url())
	a.post(copied+":rollback", `{}`).Failed(t, http.StatusBadRequest, "NO_GOOD_REVISION")

	// Previews that may no longer have the secret do not get its new value, and keep only one of their own.
	a.change(devEnvironment, `{"policy": {"previews": {"secrets": ["other"]}}}`)
	a.fork(`{"environmentId": "pr-2"}`)
	succeeded(t, a.call(http.MethodPut, own, `{"data": {"url": "own"}}`))
	a.setSecret("three")
	succeeded(t, a.post(dbSecret+":revoke", `{}`))
	a.get(copied).Failed(t, http.StatusNotFound, "NOT_FOUND")
	require.Empty(t, a.get(pr1Web).App(t).GetSecrets())
	require.EqualValues(t, 1, a.secretIn(a.get(own)).GetVersion())
}
