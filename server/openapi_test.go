package server_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func TestRealResponsesMatchTheOpenAPIFile(t *testing.T) {
	t.Parallel()
	const token = "the-admin-token"
	a := serve(t, token)
	c := newContract(a, token)
	var atFirst pb.ListAppServicesResponse
	c.ok("GET "+apps, "").Into(t, &atFirst)

	c.callRegistry()
	c.callTokens()
	c.callWebhooks(func() { c.callApps(a.connect()) })
	c.callTasks()
	c.provokeErrors()
	for _, route := range c.routes() {
		line := route.Method + " " + pathParameter.ReplaceAllString(route.Path, "1")
		c.expect(http.StatusBadRequest, line+"?noSuchParameter=1", "")
		if security := route.Operation.Security; security != nil && len(*security) == 0 {
			c.expect(http.StatusOK, line, "", "Authorization", "")
		} else {
			c.expect(http.StatusUnauthorized, line, "", "Authorization", "")
		}
	}
	c.watchUntil(atFirst.GetCursor(), a.stop)

	for _, route := range c.routes() {
		if id := route.Operation.OperationID; !slices.Contains(c.seen[id], http.StatusOK) {
			t.Logf("only the errors of %s were checked", id)
		}
	}
}

func (c *contract) callRegistry() {
	c.ok("GET /v1/caller", "")
	c.ok("POST /v1/clusters?clusterId=eu", "")
	c.ok("PATCH /v1/clusters/eu", `{"labels": {"zone": "a", "old": null}}`, "Content-Type", "application/merge-patch+json")
	c.ok("POST /v1/environments?environmentId=shop", `{"cluster": "eu", "policy": {"minReplicas": 2}}`)
	c.ok("PATCH /v1/environments/shop?validateOnly=true", `{"policy": null, "routing": {"ingressClass": "nginx"}}`)
	c.ok("GET /v1/environments/shop", "")
	c.ok("GET /v1/environments?pageSize=1", "")
	c.ok("DELETE /v1/environments/shop", "")
	c.ok("POST /v1/clusters/eu:markGone", "")
	c.ok("POST /v1/clusters/eu:markRebuilt", `{"requestId": "rebuild"}`)
	c.ok("GET /v1/clusters", "")
	c.ok("DELETE /v1/clusters/eu", "", "If-Match", c.ok("GET /v1/clusters/eu", "").Header.Get("ETag"))
	c.ok("DELETE /v1/clusters/eu?allowMissing=true", "")
}

func (c *contract) callTokens() {
	var token pb.Token
	c.ok("POST /v1/tokens", `{"displayName": "ci", "ttl": "3600s", "grants": [{"role": "viewer", "environment": "-"}]}`).Into(c.t, &token)
	viewer := []string{"Authorization", "Bearer " + token.GetSecret()}
	c.ok("PUT "+apps+"/secretive", `{"spec": {"image": "nginx", "env": [{"name": "A", "value": "b"}], "files": [{"path": "/a", "content": "b"}]}}`)
	require.True(c.t, c.ok("GET "+apps+"/secretive", "", viewer...).App(c.t).GetRedacted())
	c.expect(http.StatusForbidden, "PUT "+web, nginx, viewer...)
	c.ok("GET /v1/caller", "", viewer...)
	c.ok("GET /v1/tokens", "")
	c.ok("GET /v1/"+token.GetName(), "")
	c.ok("DELETE /v1/"+token.GetName(), "")
}

// callWebhooks needs makeEvents to cause deliveries.
func (c *contract) callWebhooks(makeEvents func()) {
	const hooks, hook = "/v1/environments/dev/webhooks", "/v1/environments/dev/webhooks/chat"
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	c.ok("POST "+hooks+"?webhookId=chat", fmt.Sprintf(`{"url": %q, "eventTypes": ["CREATED"]}`, receiver.URL))
	c.ok("PATCH "+hook, `{"eventTypes": null}`)
	c.ok("POST "+hook+":rotateSecret", "")
	c.ok("GET "+hook, "")
	c.ok("GET "+hooks, "")
	makeEvents()
	var list pb.ListDeliveriesResponse
	c.ok("GET "+hook+"/deliveries", "").Into(c.t, &list)
	require.NotEmpty(c.t, list.GetDeliveries())
	c.ok("POST /v1/"+list.GetDeliveries()[0].GetName()+":redeliver", "")
	c.ok("DELETE "+hook, "")
}

func (c *contract) callApps(cluster reconciler) {
	const numbersAndStrings = `{"labels": {"team": "a"}, "spec": {"image": "nginx:1.27", "replicas": 2,
		"ports": [{"name": "http", "containerPort": 80}], "readinessProbe": {"httpGet": {"port": "http"}},
		"resources": {"requests": {"cpu": 0.5, "memory": "64Mi"}}, "rollout": {"maxSurge": "25%", "maxUnavailable": 0}}}`
	create := func() testkit.Response {
		return c.ok("POST "+apps+"?appServiceId=web&message=first", numbersAndStrings, "Idempotency-Key", "create")
	}
	report := func(app *pb.AppService, state pb.AppServiceStatus_State, problems ...*pb.Problem) {
		two := new(int32(2))
		cluster.send(app, &pb.AppReport{News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{
			State: state, ObservedGeneration: new(app.GetGeneration()), ReadyGeneration: new(int32(1)), Problems: problems,
			Replicas: &pb.ReplicaCounts{Desired: two, Updated: two, Ready: two, Available: two, Current: two},
		}}})
	}
	report(create().App(c.t), pb.AppServiceStatus_READY)
	require.Equal(c.t, "true", create().Header.Get("Idempotent-Replayed"))
	c.ok("GET "+web+":wait?generation=1&timeout=90s", "")

	c.ok("PUT "+apps+"/copy", `{"spec": {"image": "nginx:1.26"}}`, "If-None-Match", "*")
	c.ok("POST "+apps+"/copy:promote", `{"source": "environments/dev/appServices/web"}`)
	broken := c.ok("PATCH "+web, `{"labels": {"team": null}, "spec": {"image": "nginx:broken", "rollout": {"maxSurge": null}}}`).App(c.t)
	report(broken, pb.AppServiceStatus_FAILED, &pb.Problem{Reason: "CRASH_LOOP", Message: "it exits", Hint: "read its log"})
	c.ok("GET "+web+":wait?timeout=90s", "")
	c.ok("POST "+web+":rollback", "", "If-Match", broken.GetEtag())
	c.ok("POST "+web+":scale", `{"replicas": 0}`)
	for _, verb := range []string{"restart", "pause", "resume"} {
		c.ok("POST "+web+":"+verb, `{"message": "why not"}`)
	}
	for _, path := range []string{web, apps + "?filter=labels:team", web + "/revisions", web + "/revisions/2", web + "/events", "/v1/environments/-/events"} {
		c.ok("GET "+path, "")
	}
	gone := c.ok("DELETE "+apps+"/copy?orphan=true", "").App(c.t)
	cluster.confirm(gone)
	c.ok("GET "+apps+"/copy:wait?timeout=90s&uid="+gone.GetUid(), "")
	c.ok("DELETE "+apps+"/copy?allowMissing=true", "")
}

func (c *contract) provokeErrors() {
	c.expect(http.StatusBadRequest, "DELETE /v1/environments/dev", "")
	c.expect(http.StatusNotFound, "GET "+apps+"/nothing", "")
	c.expect(http.StatusConflict, "POST "+apps+"?appServiceId=web", nginx)
	c.expect(http.StatusPreconditionFailed, "PUT "+web, nginx, "If-Match", "stale")
	c.expect(http.StatusRequestEntityTooLarge, "PUT "+web, strings.Repeat(" ", 1<<20+1))
	c.expect(http.StatusUnprocessableEntity, "PUT "+web, nginx, "Idempotency-Key", "create")
}

// watchUntil checks every event of a watch in each of its forms, up to the failure that stop causes.
func (c *contract) watchUntil(cursor string, stop func()) {
	var drains []func()
	for accept, prefix := range map[string]string{"application/x-ndjson": "", "text/event-stream": "data: "} {
		input := c.request("GET "+apps+":watch", "", "Accept", accept, "Last-Event-ID", cursor)
		c.checkRequest(input)
		stream, err := http.DefaultClient.Do(input.Request)
		require.NoError(c.t, err)
		defer stream.Body.Close()
		code, header, lines := stream.StatusCode, stream.Header, bufio.NewScanner(stream.Body)
		checkUpTo := func(last string) {
			for lines.Scan() {
				if event, ok := strings.CutPrefix(lines.Text(), prefix); ok {
					c.checkResponse(input, testkit.Response{Code: code, Header: header, Body: event})
					if strings.Contains(event, last) {
						return
					}
				}
			}
			require.Fail(c.t, "the stream ended before "+last)
		}
		checkUpTo(`"type":"DELETED"`)
		checkUpTo(`"type":"BOOKMARK"`)
		drains = append(drains, func() { checkUpTo("SHUTTING_DOWN") })
	}
	stop()
	for _, drain := range drains {
		drain()
	}
}
