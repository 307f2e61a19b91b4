package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func TestBadInputNamesTheFieldAndStoresNothing(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	kept := a.put(apps+"/kept", nginx)
	nested := func(depth int) string {
		return `{"spec": {"image": "a", "rollout": {"maxSurge": ` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + `}}}`
	}
	for _, c := range []struct{ request, body, field string }{
		{"POST " + apps + "?appServiceId=web", `{"spec": {"image": "a", "replcas": 2}}`, "spec.replcas"},
		{"POST " + apps, nginx, "appServiceId"},
		{"POST " + apps + "?appServiceId=Web_1", nginx, "appServiceId"},
		{"POST " + apps + "?appServiceId=%ff", nginx, "appServiceId"},
		{"POST " + apps + "?appServiceId=a&appServiceId=b", nginx, "appServiceId"},
		{"PUT " + apps + "/" + strings.Repeat("a", 64), nginx, "appServiceId"},
		{"PUT " + apps + "/%ff", nginx, "appServiceId"},
		{"PUT /v1/environments/-/appServices/web", nginx, "environment"},
		{"PUT " + web, `{"spec": {"image": "not an image"}}`, "spec.image"},
		{"PUT " + web, `{"spec": {"image": "a", "ports": [{"containerPort": 80}, {"containerPort": 80}]}}`, "spec.ports[1].containerPort"},
		{"PUT " + web, `{"spec": {"image": "a", "args": ["\u0000"]}}`, "spec.args[0]"},
		{"PUT " + web, `{"name": "environments/dev/appServices/other", "spec": {"image": "a"}}`, "name"},
		{"PUT " + web, `{"spec": {"image": `, "body"},
		{"PUT " + web, ``, "spec"},
		{"PUT " + web, nested(5), "spec.rollout.maxSurge"},
		{"PUT " + web, nested(100000), "body"},
		{"PUT " + web + "?validateOnli=true", nginx, "validateOnli"},
		{"PUT " + web + "?validateOnly=maybe", nginx, "validateOnly"},
		{"PUT " + web + "?environment=prod", nginx, "environment"},
		{"PUT " + web + "?a=%zz", nginx, "query"},
		{"PUT " + web + "?requestId=" + strings.Repeat("k", 256), nginx, "requestId"},
		{"PATCH " + apps + "/kept", `{"spec": {"image": null}}`, "spec.image"},
		{"PATCH " + apps + "/kept", `{"spec": null}`, "spec"},
		{"PATCH " + apps + "/kept", `{"spec": {"replcas": null}}`, "spec.replcas"},
		{"PATCH " + apps + "/kept", `{"labels": {"a,spec": null}}`, `labels["a,spec"]`},
		{"PATCH " + apps + "/kept?updateMask=spec.replcas", `{}`, "updateMask"},
		{"PATCH " + apps + "/kept", `{"paused": true}`, "paused"},
		{"POST " + apps + "/kept:scale", `{}`, "replicas"},
		{"POST " + apps + "/kept:scale", `{"replicas": -1}`, "replicas"},
		{"DELETE " + apps + "/kept", `{"etag": "x"}`, "body"},
		{"GET " + apps + "?pageToken=Zm9yZ2Vk", ``, "pageToken"},
		{"GET " + apps + "?pageSize=-1", ``, "pageSize"},
		{"GET " + apps + "?filter=colour%3Dred", ``, "filter"},
		{"GET " + apps + ":watch?cursor=nonsense", ``, "cursor"},
		{"GET " + apps + ":watch?curser=1", ``, "curser"},
		{"GET " + apps + "/kept:wait?timeout=soon", ``, "timeout"},
		{"GET " + apps + "/kept:wait?generation=2", ``, "generation"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		a.call(method, path, c.body).Failed(t, http.StatusBadRequest, "INVALID_FIELD", c.field)
	}
	a.call(http.MethodPut, web, nginx, "Idempotency-Key", "clé").Failed(t, http.StatusBadRequest, "INVALID_FIELD", "Idempotency-Key")
	a.call(http.MethodPut, web, nginx, "Idempotency-Key", "").Failed(t, http.StatusBadRequest, "INVALID_FIELD", "Idempotency-Key")

	args := func(n int) string {
		return `{"spec": {"image": "a", "args": [` + strings.Repeat(`"`+strings.Repeat("x", 100<<10)+`",`, n) + `""]}}`
	}
	a.call(http.MethodPut, web, args(21)).Failed(t, http.StatusRequestEntityTooLarge, "TOO_LARGE", "body")
	a.call(http.MethodPut, web, args(3)).Failed(t, http.StatusRequestEntityTooLarge, "TOO_LARGE", "spec")
	a.call(http.MethodPut, "/v1/environments/nowhere/appServices/web", nginx).Failed(t, http.StatusNotFound, "NOT_FOUND")
	a.get("/v1/environments/nowhere/appServices").Failed(t, http.StatusNotFound, "NOT_FOUND")
	a.get("/v2/apps").Failed(t, http.StatusNotFound, "NOT_FOUND")
	a.call(http.MethodPost, web, nginx).Failed(t, http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED")

	var list pb.ListAppServicesResponse
	a.get("/v1/environments/-/appServices").Into(t, &list)
	require.Len(t, list.GetAppServices(), 1)
	testkit.EqualProto(t, kept, list.GetAppServices()[0])
}

func TestGRPCErrorsCarryTheSameDetails(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	_, err := a.CreateAppService(t.Context(), &pb.CreateAppServiceRequest{
		Environment: "dev", AppServiceId: "1web", AppService: testkit.App(t, `{"spec": {"image": "A", "replicas": -1}}`),
	})
	require.Equal(t, codes.InvalidArgument, status.Code(err))
	require.Equal(t, pb.Failure_INVALID_FIELD, client.Reason(err))
	var fields []string
	for _, violation := range client.Violations(err) {
		fields = append(fields, violation.GetField())
	}
	require.Equal(t, []string{"appServiceId", "spec.image", "spec.replicas"}, fields)

	huge := &pb.AppService{Spec: &pb.AppServiceSpec{Image: "a", Args: []string{strings.Repeat("x", 2<<20)}}}
	_, err = a.ApplyAppService(t.Context(), &pb.ApplyAppServiceRequest{Environment: "dev", AppServiceId: "web", AppService: huge})
	require.Equal(t, pb.Failure_TOO_LARGE, client.Reason(err))

	a.put(web, nginx)
	_, err = a.UpdateAppService(t.Context(), &pb.UpdateAppServiceRequest{
		Environment: "dev", AppServiceId: "web", UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"spec.image"}},
	})
	require.Equal(t, pb.Failure_INVALID_FIELD, client.Reason(err), "%v", err)
}

func TestUsersTextComesBackAsItWasSent(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	const body = `{"annotations": {"note": "'); drop table app_services; -- <script>\r\ndata: x\u001b[2J é"},
		"spec": {"image": "a", "replicas": 0, "env": [{"name": "Z", "value": ""}, {"name": "A", "value": "$(Z)"}],
		"ports": [{"containerPort": 80, "expose": false}], "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}}}}`
	a.put(web, body)
	sent, got := testkit.App(t, body), a.get(web).App(t)
	testkit.EqualProto(t, sent.GetSpec(), got.GetSpec())
	require.Equal(t, sent.GetAnnotations(), got.GetAnnotations())
}
