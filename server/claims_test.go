package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
)

const rival = "/v1/environments/rival/appServices/web"

func (a *api) sql(statement string) {
	postgrestest.RunTool(a.t, "psql", "--command", statement, a.database)
}

func TestAHostBelongsToOneEnvironmentUnlessAnAdminSharesIt(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.addEnvironment("rival", "")
	a.put(web, routed(`{"host": "shop.example.com"}, {"host": "*.apps.example.com"}`))
	a.put(apps+"/login", routed(`{"host": "shop.example.com", "path": "/admin"}, {"host": "a.apps.example.com"}`))
	for _, host := range []string{"shop.example.com", "*.example.com", "*.com", "b.apps.example.com", "a.b.apps.example.com", "*.b.apps.example.com"} {
		refused := a.call(http.MethodPut, rival, routed(`{"host": "rival.test"}, {"host": "`+host+`", "path": "/login"}`))
		refused.Failed(t, http.StatusConflict, "ALREADY_EXISTS", "spec.routes[1]")
		require.Contains(t, refused.Body, "policy.sharedHosts")
	}
	const dns = "external-dns.alpha.kubernetes.io/hostname"
	a.call(http.MethodPut, rival, `{"annotations": {"`+dns+`": "rival.test, Shop.example.com."}, "spec": {"image": "a"}}`).
		Failed(t, http.StatusConflict, "ALREADY_EXISTS", `annotations["`+dns+`"]`)
	var many []string
	for i := range 5000 {
		many = append(many, fmt.Sprintf("*.%d.test", i))
	}
	a.call(http.MethodPut, rival, `{"annotations": {"`+dns+`": "`+strings.Join(many, ",")+`"}, "spec": {"image": "a"}}`).
		Failed(t, http.StatusBadRequest, "INVALID_FIELD", `annotations["`+dns+`"]`)
	a.put(rival, routed(`{"host": "example.com"}, {"host": "apps.example.com"}, {"host": "*.shop.example.com"}, {"host": "myshop.example.com"}`))

	a.patch("/v1/environments/rival", `{"policy": {"sharedHosts": ["shop.example.com"]}}`).Into(t, new(pb.Environment))
	a.put(rival, routed(`{"host": "shop.example.com", "path": "/login"}`))

	// Without the rule, the two are as environments that shared a host before there was one.
	a.patch("/v1/environments/rival", `{"policy": null}`).Into(t, new(pb.Environment))
	a.patch(rival, `{"spec": {"image": "b", "routes": [{"host": "shop.example.com", "path": "/signin"}]}}`).App(t)
	a.put(apps+"/cart", routed(`{"host": "shop.example.com", "path": "/cart"}`))
}

func TestOnlyOneOfSeveralEnvironmentsThatRaceForAHostGetsIt(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	var requests []*http.Request
	for i, host := range []string{"*.example.com", "shop.example.com", "shop.example.com", "*.com", "shop.example.com", "*.example.com"} {
		a.addEnvironment(fmt.Sprint("e", i), "")
		requests = append(requests, testkit.Request(t, http.MethodPut, fmt.Sprintf("%s/v1/environments/e%d/appServices/web", a.rest, i),
			routed(fmt.Sprintf(`{"host": %q, "path": "/%d"}`, host, i))))
	}
	codes := make([]int, len(requests))
	var racers sync.WaitGroup
	for i, request := range requests {
		racers.Go(func() {
			response, _ := testkit.Do(request)
			codes[i] = response.Code
		})
	}
	racers.Wait()
	require.ElementsMatch(t, []int{200, 409, 409, 409, 409, 409}, codes)
}

func TestNoAppCanSelectThePodsOfAnother(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.addEnvironment("rival", "")
	app := func(fields string) string { return `{"spec": {"image": "a", ` + fields + `}}` }
	const selector = `"selector": {"app": "shop", "tier": "front"}`
	a.put(web, app(selector+`, "podLabels": {"team": "red"}`))
	for fields, field := range map[string]string{
		selector:                      "spec.selector",
		`"selector": {"app": "shop"}`: "spec.selector",
		`"selector": {"team": "red"}`: "spec.selector",
		`"selector": {"app": "shop", "tier": "front", "track": "canary"}`: "spec.selector",
		`"podLabels": {"app": "shop", "tier": "front"}`:                   "spec.podLabels",
	} {
		refused := a.call(http.MethodPut, apps+"/other", app(fields))
		refused.Failed(t, http.StatusConflict, "ALREADY_EXISTS", field)
		require.Contains(t, refused.Body, "app web")
	}
	a.put(rival, app(selector))
	a.put(apps+"/api", app(`"selector": {"app": "shop", "tier": "back"}, "podLabels": {"team": "red"}`))
	a.patch(apps+"/api", `{"spec": {"podLabels": {"a": "b"}}}`).App(t)

	// This is how two apps that share a selector were stored before there was a rule.
	a.put(apps+"/twin", app(`"selector": {"app": "shop", "tier": "fronz"}`))
	a.sql(`update app_services set resource = overlay(resource placing 'front' from position('fronz' in resource)) where id = 'twin'`)
	a.put(apps+"/twin", `{"spec": {"image": "b", `+selector+`, "podLabels": {"version": "2"}}}`)
	a.patch(web, `{"spec": {"image": "b", "podLabels": {"version": "2"}}}`).App(t)
}
