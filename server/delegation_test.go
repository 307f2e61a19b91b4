package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

const (
	adminOfShop    = `{"role": "admin", "selector": {"team": "shop"}}`
	adminOfDev     = `{"role": "admin", "environment": "dev"}`
	deployerOfDev  = `{"role": "deployer", "environment": "dev"}`
	devEnvironment = "/v1/environments/dev"
)

// serveTeams starts a server on which "dev" and "shop-prod" are the team shop's, and "bank" is another's.
func serveTeams(t *testing.T) *api {
	a := serve(t, "secret")
	a.change(devEnvironment, `{"labels": {"team": "shop"}}`)
	a.addEnvironment("shop-prod", `"team": "shop", "tier": "prod"`)
	a.addEnvironment("bank", `"team": "bank", "tier": "prod"`)
	return a
}

func (a *api) change(environment, patch string) *pb.Environment {
	a.t.Helper()
	changed := new(pb.Environment)
	a.patch(environment, patch).Into(a.t, changed)
	return changed
}

// holding returns the server as the holder of a new token sees it.
func (a *api) holding(grants string) *api {
	a.t.Helper()
	return a.as(a.issue(grants).GetSecret())
}

func denied(t *testing.T, response testkit.Response) {
	t.Helper()
	response.Failed(t, http.StatusForbidden, "PERMISSION_DENIED")
}

func succeeded(t *testing.T, response testkit.Response) {
	t.Helper()
	require.Equal(t, http.StatusOK, response.Code, response.Body)
}

func TestDelegationNeverWidensAGrant(t *testing.T) {
	t.Parallel()
	a := serveTeams(t)
	byID, byLabel := a.holding(adminOfDev+`, {"role": "deployer", "environment": "bank"}`), a.holding(adminOfShop)
	for grant, want := range map[string]struct{ byID, byLabel bool }{
		deployerOfDev: {true, true},
		adminOfDev:    {true, true},
		`{"role": "auditor", "environment": "dev"}`:                              {true, true},
		`{"role": "viewer", "environment": "shop-prod"}`:                         {false, true},
		`{"role": "admin", "selector": {"team": "shop"}}`:                        {false, true},
		`{"role": "viewer", "selector": {"team": "shop", "tier": "prod"}}`:       {false, true},
		`{"role": "viewer", "selector": {"tier": "prod"}}`:                       {},
		`{"role": "viewer", "environment": "bank"}`:                              {},
		`{"role": "viewer", "environment": "bank", "within": {"team": "shop"}}`:  {},
		`{"role": "viewer", "environment": "later", "within": {"team": "shop"}}`: {},
		`{"role": "viewer", "environment": "-"}`:                                 {},
		`{"role": "reconciler", "cluster": "local"}`:                             {},
		`{"role": "approver", "environment": "dev"}`:                             {},
		deployerOfDev + `, {"role": "viewer", "environment": "bank"}`:            {},
	} {
		for issuer, allowed := range map[*api]bool{byID: want.byID, byLabel: want.byLabel} {
			response := issuer.post("/v1/tokens", `{"displayName": "ci", "grants": [`+grant+`]}`)
			require.Equal(t, map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[allowed], response.Code, "%s: %s", grant, response.Body)
		}
	}

	// Labels, policy and namespaces decide what a grant reaches, so they stay with the admins of all.
	for _, patch := range []string{`{"labels": {"team": "bank"}}`, `{"policy": {"allowPrivileged": true}}`, `{"policy": {"sharedHosts": ["*"]}}`} {
		denied(t, byLabel.patch(devEnvironment, patch))
	}
	denied(t, byLabel.post("/v1/environments?environmentId=mine", `{"cluster": "local", "namespace": "kube-system", "labels": {"team": "shop"}}`))
	denied(t, byLabel.call(http.MethodDelete, "/v1/environments/shop-prod", ""))
	denied(t, byLabel.post("/v1/environments/bank:freeze", `{}`))
}

func TestAGrantThatWasPassedOnEndsWithTheLabelThatItCameFrom(t *testing.T) {
	t.Parallel()
	a := serveTeams(t)
	deputy := a.holding(adminOfShop).holding(adminOfDev)
	pipeline := deputy.holding(deployerOfDev)
	pipeline.put(web, nginx)
	const approverOfDev = `{"role": "approver", "environment": "dev"}`
	reviewer := a.holding(adminOfShop + "," + approverOfDev).holding(approverOfDev)
	succeeded(t, reviewer.get(web))

	a.change(devEnvironment, `{"labels": {"team": "bank"}}`)
	denied(t, reviewer.get(web))
	denied(t, pipeline.get(web))
	denied(t, deputy.get(web))
	denied(t, deputy.post("/v1/tokens", `{"displayName": "ci", "grants": [{"role": "viewer", "selector": {"team": "shop"}}]}`))
	denied(t, deputy.post("/v1/tokens", `{"displayName": "ci", "grants": [`+deployerOfDev+`]}`))
}

func TestADelegatedTokenDoesNotOutlastItsCreator(t *testing.T) {
	t.Parallel()
	a := serveTeams(t)
	lead := new(pb.Token)
	a.post("/v1/tokens", `{"displayName": "lead", "ttl": "3600s", "grants": [`+adminOfDev+`]}`).Into(t, lead)
	issuer := a.as(lead.GetSecret())
	testkit.EqualProto(t, lead.GetExpireTime(), issuer.issue(deployerOfDev).GetExpireTime())
	issuer.post("/v1/tokens", `{"displayName": "ci", "ttl": "7200s", "grants": [`+deployerOfDev+`]}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "ttl")
}

func TestRevokingTakesInAllThatACreatorIssued(t *testing.T) {
	t.Parallel()
	a := serveTeams(t)
	lead := a.holding(adminOfShop)
	ann := lead.issue(adminOfDev)
	middle := a.as(ann.GetSecret()).issue(adminOfDev)
	last := a.as(middle.GetSecret()).holding(deployerOfDev)
	colleague, outsider := lead.holding(deployerOfDev), a.issue(adminOfDev+`, {"role": "admin", "environment": "bank"}`)
	require.Equal(t, "ci ("+ann.GetName()+")", middle.GetCreator())

	succeeded(t, lead.call(http.MethodDelete, "/v1/"+middle.GetName(), ""))
	succeeded(t, last.get(apps))
	succeeded(t, lead.call(http.MethodDelete, "/v1/"+ann.GetName()+"?cascade=true&validateOnly=true", ""))
	succeeded(t, last.get(apps))
	succeeded(t, lead.call(http.MethodDelete, "/v1/"+ann.GetName()+"?cascade=true", ""))
	last.get(apps).Failed(t, http.StatusUnauthorized, "UNAUTHENTICATED")
	succeeded(t, colleague.get(apps))

	// A token that reaches another team is neither shown nor revoked, and the answer says that it remains.
	lead.get("/v1/"+outsider.GetName()).Failed(t, http.StatusNotFound, "NOT_FOUND")
	denied(t, lead.call(http.MethodDelete, "/v1/"+outsider.GetName(), ""))
	ours, theirs := a.as(outsider.GetSecret()).issue(deployerOfDev), a.as(outsider.GetSecret()).holding(`{"role": "viewer", "environment": "bank"}`)
	reply := new(pb.RevokeIssuedTokensResponse)
	lead.post("/v1/tokens:revokeIssued", `{"creator": "`+ours.GetCreator()+`"}`).Into(t, reply)
	require.Len(t, reply.GetTokens(), 1)
	require.Equal(t, ours.GetName(), reply.GetTokens()[0].GetName())
	require.EqualValues(t, 1, reply.GetRemaining())
	succeeded(t, theirs.get("/v1/environments/bank"))
}

func TestARevokedTokenIssuesNothingOnAServerThatStillTrustsIt(t *testing.T) {
	t.Parallel()
	a := serveTeams(t)
	ann := a.issue(adminOfDev)
	elsewhere := serveOn(t, a.database, "secret").as(ann.GetSecret())
	succeeded(t, elsewhere.get(apps))
	succeeded(t, a.call(http.MethodDelete, "/v1/"+ann.GetName()+"?cascade=true", ""))
	elsewhere.post("/v1/tokens", `{"displayName": "ci", "grants": [`+adminOfDev+`]}`).Failed(t, http.StatusUnauthorized, "UNAUTHENTICATED")
}

func TestAnAuditorSeesWhoHoldsWhatAndChangesNothing(t *testing.T) {
	t.Parallel()
	a := serveTeams(t)
	auditor := a.holding(`{"role": "auditor", "selector": {"team": "shop"}}`)
	pipeline, both := a.issue(deployerOfDev), a.issue(deployerOfDev+`, {"role": "admin", "environment": "bank"}`)
	root, bank := a.issue(`{"role": "admin", "environment": "-"}`), a.issue(`{"role": "admin", "environment": "bank"}`)

	listed, held := new(pb.ListGrantsResponse), map[string]int{}
	auditor.get("/v1/grants?environment=dev").Into(t, listed)
	for _, holder := range listed.GetHolders() {
		held[holder.GetName()] = len(holder.GetGrants())
	}
	require.Subset(t, held, map[string]int{pipeline.GetName(): 1, both.GetName(): 1, root.GetName(): 1})
	require.NotContains(t, held, bank.GetName())
	denied(t, auditor.get("/v1/grants?environment=bank"))

	history := auditor.get("/v1/environments/-/events").Body
	require.Contains(t, history, pipeline.GetName())
	require.NotContains(t, history, "bank")
	require.NotContains(t, a.as(pipeline.GetSecret()).get("/v1/environments/-/events").Body, "tokens/")

	denied(t, auditor.call(http.MethodDelete, "/v1/"+pipeline.GetName(), ""))
	denied(t, auditor.post("/v1/tokens", `{"displayName": "ci", "grants": [{"role": "viewer", "environment": "dev"}]}`))
	denied(t, auditor.call(http.MethodPut, web, nginx))
	denied(t, auditor.call(http.MethodDelete, "/v1/"+bank.GetName(), ""))
	history = auditor.get("/v1/environments/-/events").Body
	require.Equal(t, []int{1, 1}, []int{strings.Count(history, "Refused CreateToken"), strings.Count(history, "Refused RevokeToken")})
}

func TestAWebhookWithASelectorServesItsEnvironmentsAndNoOthers(t *testing.T) {
	t.Parallel()
	a := serveTeams(t)
	const hooks, body = devEnvironment + "/webhooks", `{"url": "https://hooks.invalid/", "disabled": true, "eventTypes": ["CREATED"], "selector": `
	lead, local := a.holding(adminOfShop), a.holding(adminOfDev)
	denied(t, local.post(hooks+"?webhookId=all", body+`{"team": "shop"}}`))
	denied(t, lead.post(hooks+"?webhookId=all", body+`{"tier": "prod"}}`))
	succeeded(t, lead.post(hooks+"?webhookId=all", body+`{"team": "shop"}}`))

	for _, environment := range []string{"dev", "shop-prod", "bank"} {
		a.put("/v1/environments/"+environment+"/appServices/web", nginx)
	}
	deliveries := new(pb.ListDeliveriesResponse)
	lead.get(hooks+"/all/deliveries").Into(t, deliveries)
	var about []string
	for _, delivery := range deliveries.GetDeliveries() {
		about = append(about, delivery.GetEvent().GetResource())
	}
	require.ElementsMatch(t, []string{"environments/dev/webhooks/all", "environments/dev/appServices/web", "environments/shop-prod/appServices/web"}, about)

	// An admin of its own environment alone could otherwise read the others' events, or send them elsewhere.
	denied(t, local.get(hooks+"/all/deliveries"))
	denied(t, local.patch(hooks+"/all", `{"url": "https://other.invalid/"}`))
	require.NotContains(t, local.get(hooks).Body, "hooks.invalid")

	a.change(devEnvironment, `{"labels": {"team": "bank"}}`)
	a.put(devEnvironment+"/appServices/vault", nginx)
	a.put("/v1/environments/shop-prod/appServices/cart", nginx)
	require.Contains(t, a.get(hooks+"/all/deliveries").Body, "cart")
	require.NotContains(t, a.get(hooks+"/all/deliveries").Body, "vault", "its own environment has passed to another team")
}
