package server_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func requesting(cpu string, replicas int) string {
	return fmt.Sprintf(`{"spec": {"image": "nginx:1.27", "replicas": %d, "resources": {"requests": {"cpu": %q}}}}`, replicas, cpu)
}

func (a *api) usage() *pb.Usage {
	a.t.Helper()
	environment := new(pb.Environment)
	a.get(devEnvironment).Into(a.t, environment)
	return environment.GetUsage()
}

func TestQuotaHoldsUnderConcurrentWritesOnTwoServers(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	servers := []*api{a, serveOn(t, a.database, "")}
	a.change(devEnvironment, `{"policy": {"quota": {"cpu": 5}}}`)
	for i := range 12 {
		a.put(fmt.Sprint(apps, "/idle-", i), requesting("1", 0))
	}
	var writers sync.WaitGroup
	var stored atomic.Int32
	count := func(response testkit.Response) {
		if response.Code == http.StatusOK {
			stored.Add(1)
		}
	}
	for i := range 12 {
		writers.Go(func() { count(servers[i%2].call(http.MethodPut, fmt.Sprint(apps, "/new-", i), requesting("500m", 2))) })
		writers.Go(func() { count(servers[i%2].post(fmt.Sprint(apps, "/idle-", i, ":scale"), `{"replicas": 1}`)) })
	}
	writers.Wait()
	require.EqualValues(t, 5, stored.Load())
	testkit.EqualProto(t, &pb.Usage{Cpu: "5", Memory: "0", Storage: "0"}, a.usage())
}

func TestAnEnvironmentThatIsOverItsQuotaCanShrinkAndRollBack(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(apps+"/silent", nginx)
	a.put(web, requesting("2", 4))
	a.put(web, requesting("1", 4))
	a.change(devEnvironment, `{"policy": {"quota": {"cpu": "1"}}}`)

	refused := a.post(web+":scale", `{"replicas": 5}`)
	refused.Failed(t, http.StatusBadRequest, "POLICY_VIOLATION")
	require.Contains(t, refused.Body, "it adds 1 of cpu, which makes 5, and policy.quota.cpu is 1")
	a.post(apps+"/silent:scale", `{"replicas": 9}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", `spec.resources.requests["cpu"]`)
	succeeded(t, a.post(apps+"/silent:restart", `{}`))
	succeeded(t, a.post(web+":scale", `{"replicas": 3}`))
	succeeded(t, a.patch(web, `{"spec": {"image": "nginx:1.28"}}`))
	succeeded(t, a.post(web+":rollback", `{"revision": 1}`))
	require.Equal(t, "6", a.usage().GetCpu())
	succeeded(t, a.call(http.MethodDelete, web, ""))
}

func TestATaskCountsTowardsTheQuotaUntilItEnds(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.change(devEnvironment, `{"policy": {"quota": {"cpu": 3}}}`)
	a.put(web, requesting("1", 2))
	const seed = `{"command": ["seed"], "revision": 1}`
	task := new(pb.Task)
	a.post(web+"/tasks", seed).Into(t, task)
	require.Equal(t, "3", a.usage().GetCpu())
	a.post(web+"/tasks", seed).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION")
	a.post(web+":scale", `{"replicas": 3}`).Failed(t, http.StatusBadRequest, "POLICY_VIOLATION")

	succeeded(t, a.post("/v1/"+task.GetName()+":cancel", `{}`))
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, "2", a.usage().GetCpu()) })
	succeeded(t, a.post(web+":scale", `{"replicas": 3}`))
}

func TestAReleaseIsHeldToTheQuotaAsAWhole(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.change(devEnvironment, `{"policy": {"quota": {"cpu": 4}}}`)
	a.put(web, requesting("1", 3))
	a.put(apps+"/api", requesting("1", 1))
	moving := func(web, api int) string {
		return fmt.Sprintf(`{"changes": [
			{"app": "environments/dev/appServices/api", "patch": {"spec": {"replicas": %d}}},
			{"app": "environments/dev/appServices/web", "patch": {"spec": {"replicas": %d}}}]}`, api, web)
	}
	refused := a.post("/v1/releases?releaseId=more", moving(2, 3))
	require.Contains(t, refused.Body, "policy.quota.cpu is 4")
	require.Equal(t, http.StatusBadRequest, refused.Code)
	succeeded(t, a.post("/v1/releases?releaseId=same", moving(1, 3)))
}
