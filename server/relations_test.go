package server_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func routed(routes string) string {
	return `{"spec": {"image": "a", "ports": [{"containerPort": 80}], "routes": [` + routes + `]}}`
}

func dependent(id string) string {
	return `{"spec": {"image": "a", "dependsOn": [{"appService": "` + id + `"}]}}`
}

func TestTwoAppsInAClusterCannotShareAHostAndPath(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.call(http.MethodPost, "/v1/clusters?clusterId=far", "").Into(t, new(pb.Cluster))
	for environment, cluster := range map[string]string{"near": "local", "far": "far"} {
		a.call(http.MethodPost, "/v1/environments?environmentId="+environment,
			`{"cluster": "`+cluster+`", "policy": {"sharedHosts": ["a.example.com"]}}`).Into(t, new(pb.Environment))
	}
	const api, near = `{"host": "a.example.com", "path": "/api"}`, "/v1/environments/near/appServices/other"
	holder := a.put(web, routed(api))
	a.put("/v1/environments/far/appServices/other", routed(api))

	for _, query := range []string{"", "?validateOnly=true"} {
		refused := a.call(http.MethodPut, near+query, routed(`{"host": "a.example.com"}, {"host": "a.example.com", "path": "/api/"}`))
		refused.Failed(t, http.StatusConflict, "ALREADY_EXISTS", "spec.routes[1]")
		require.NotContains(t, refused.Body, "web", "another team's app is not named")
	}
	a.get(near).Failed(t, http.StatusNotFound, "NOT_FOUND")

	a.put(web, routed(`{"host": "a.example.com"}`))
	a.put(near, routed(api))
	a.call(http.MethodDelete, web, "").App(t)
	a.call(http.MethodPut, near, routed(`{"host": "a.example.com"}`)).Failed(t, http.StatusConflict, "ALREADY_EXISTS", "spec.routes[0]")
	a.connect().confirm(holder)
	require.Equal(t, "DELETED", a.wait("?uid="+holder.GetUid()))
	a.put(near, routed(`{"host": "a.example.com"}`))
}

func TestACycleOfDependenciesIsRefused(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(apps+"/a", dependent("b"))
	a.put(apps+"/b", dependent("c"))
	refused := a.call(http.MethodPut, apps+"/c", dependent("a"))
	refused.Failed(t, http.StatusBadRequest, "INVALID_FIELD", "spec.dependsOn[0].appService")
	require.Contains(t, refused.Body, "c → a → b → c")
	a.call(http.MethodPut, web, dependent("web")).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "spec.dependsOn[0].appService")
}

func TestOfTwoRacingWritesThatClashExactlyOneWins(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	for round := range 10 {
		x, y, route := fmt.Sprint("x", round), fmt.Sprint("y", round), routed(fmt.Sprintf(`{"host": "h%d.example.com"}`, round))
		for reason, bodies := range map[pb.Failure_Reason]map[string]string{
			pb.Failure_INVALID_FIELD:  {x: dependent(y), y: dependent(x)},
			pb.Failure_ALREADY_EXISTS: {x + "r": route, y + "r": route},
		} {
			var writes errgroup.Group
			var won atomic.Int32
			for id, body := range bodies {
				request := &pb.ApplyAppServiceRequest{Environment: "dev", AppServiceId: id, AppService: testkit.App(t, body)}
				writes.Go(func() error {
					_, err := a.ApplyAppService(t.Context(), request)
					if err == nil {
						won.Add(1)
					}
					return err
				})
			}
			require.Equal(t, reason, client.Reason(writes.Wait()))
			require.EqualValues(t, 1, won.Load())
		}
	}
}

func TestADeletesOptionsCannotBeChangedOrMixed(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(web, nginx)
	a.call(http.MethodDelete, web+"?orphan=true&deleteStorage=true", "").Failed(t, http.StatusBadRequest, "INVALID_FIELD", "deleteStorage")
	require.True(t, a.call(http.MethodDelete, web+"?orphan=true", "").App(t).GetDeletion().GetOrphan())
	a.call(http.MethodDelete, web+"?deleteStorage=true", "").Failed(t, http.StatusConflict, "BEING_DELETED")
}
