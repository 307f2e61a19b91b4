package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func TestWhatGetReturnedCanBeSentBack(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	first := a.put(web, `{"labels": {"a": "1"}, "spec": {"image": "a", "replicas": 3}}`)
	got := a.get(web)
	require.Equal(t, `"`+first.GetEtag()+`"`, got.Header.Get("ETag"))
	for _, method := range []string{http.MethodPut, http.MethodPatch} {
		testkit.EqualProto(t, first, a.call(method, web, got.Body).App(t))
	}
	require.Equal(t, http.StatusOK, a.call(http.MethodGet, web, "", "If-None-Match", got.Header.Get("ETag")).Code)
}

func TestPatchIsAMergePatch(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(web, `{"labels": {"a": "1", "b": "2"}, "spec": {"image": "a", "replicas": 3}}`)
	patch := func(body string) *pb.AppService { return a.call(http.MethodPatch, web, body).App(t) }

	require.Equal(t, map[string]string{"a": "1", "b": "2", "x.io/c": "3"}, patch(`{"labels": {"x.io/c": "3"}}`).GetLabels())
	removed := patch(`{"labels": {"a": null}}`)
	require.Equal(t, map[string]string{"b": "2", "x.io/c": "3"}, removed.GetLabels())
	require.EqualValues(t, 1, removed.GetGeneration(), "labels are not a new generation")
	testkit.EqualProto(t, removed, patch(`{"labels": {}}`))
	require.Equal(t, new(int32(0)), patch(`{"spec": {"replicas": 0}}`).GetSpec().Replicas)

	whole, err := a.UpdateAppService(t.Context(), &pb.UpdateAppServiceRequest{
		Environment: "dev", AppServiceId: "web", AppService: testkit.App(t, `{"labels": {"d": "4"}}`),
		UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"labels"}},
	})
	require.NoError(t, err)
	require.Equal(t, map[string]string{"d": "4"}, whole.GetLabels())
}

func TestAPatchIsReplayedOverTheOtherProtocol(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	etag := a.put(web, nginx).GetEtag()
	const patch = `{"labels": {"a": "1"}, "spec": {"image": "b", "readinessProbe": {"tcpSocket": {"port": 80}}}}`
	first := a.call(http.MethodPatch, web, patch, "Idempotency-Key", `"k"`, "If-Match", `"`+etag+`"`)
	require.Empty(t, first.Header.Get("Idempotent-Replayed"))
	a.put(web, nginx)

	request := &pb.UpdateAppServiceRequest{Environment: "dev", AppServiceId: "web", RequestId: "k", AppService: testkit.App(t, patch)}
	request.AppService.Etag = etag
	var header metadata.MD
	again, err := a.UpdateAppService(t.Context(), request, grpc.Header(&header))
	require.NoError(t, err)
	require.Equal(t, []string{"true"}, header.Get("idempotent-replayed"))
	testkit.EqualProto(t, first.App(t), again)

	a.call(http.MethodPut, web+"?requestId=k", nginx).Failed(t, http.StatusUnprocessableEntity, "IDEMPOTENCY_KEY_REUSED")
}

func TestPreconditions(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	mismatch := func(response testkit.Response) {
		t.Helper()
		response.Failed(t, http.StatusPreconditionFailed, "ETAG_MISMATCH")
	}
	mismatch(a.call(http.MethodPut, web, nginx, "If-Match", "*"))
	stale := a.call(http.MethodPut, web, nginx, "If-None-Match", "*").App(t).GetEtag()
	mismatch(a.call(http.MethodPut, web, nginx, "If-None-Match", "*"))
	a.call(http.MethodPost, apps+"?appServiceId=web", nginx).Failed(t, http.StatusConflict, "ALREADY_EXISTS")

	fresh := a.call(http.MethodPost, web+":scale", `{"replicas": 3}`, "If-Match", `"other", W/"`+stale+`"`).App(t)
	mismatch(a.call(http.MethodPut, web, nginx, "If-Match", stale))
	mismatch(a.call(http.MethodPatch, web, `{"etag": "`+stale+`"}`))
	mismatch(a.call(http.MethodPatch, web, `{"etag": "`+fresh.GetEtag()+`"}`, "If-Match", stale))
	mismatch(a.call(http.MethodPost, web+":scale", `{"replicas": 1, "etag": "`+stale+`"}`))
	mismatch(a.call(http.MethodDelete, web+"?etag="+stale, ""))
	testkit.EqualProto(t, fresh, a.get(web).App(t))
}

func TestValidateOnlyAnswersAsTheRealCallWould(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	require.EqualValues(t, 1, a.put(web+"?validate_only=true", nginx).GetGeneration())
	a.get(web).Failed(t, http.StatusNotFound, "NOT_FOUND")

	stored := a.put(web, nginx)
	require.EqualValues(t, 7, a.call(http.MethodPost, web+":scale?validateOnly=true", `{"replicas": 7}`).App(t).GetSpec().GetReplicas())
	require.NotNil(t, a.call(http.MethodDelete, web+"?validateOnly=true", "").App(t).GetDeleteTime())
	a.call(http.MethodDelete, "/v1/environments/dev?validateOnly=true", "").Failed(t, http.StatusBadRequest, "HAS_CHILDREN")
	testkit.EqualProto(t, stored, a.get(web).App(t))
}

func TestANameIsFreeOnceTheClusterConfirms(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.call(http.MethodDelete, web, "").Failed(t, http.StatusNotFound, "NOT_FOUND")
	a.call(http.MethodDelete, web+"?allowMissing=true&requestId=early", "").App(t)
	first := a.put(web, nginx)
	a.call(http.MethodDelete, web+"?allowMissing=true&requestId=early", "").App(t)
	a.call(http.MethodDelete, web+"?uid=another", "").Failed(t, http.StatusNotFound, "NOT_FOUND")
	testkit.EqualProto(t, first, a.get(web).App(t))

	deleted := a.call(http.MethodDelete, web+"?uid="+first.GetUid(), "").App(t)
	require.Equal(t, pb.AppServiceStatus_DELETING, deleted.GetStatus().GetState())
	testkit.EqualProto(t, deleted, a.call(http.MethodDelete, web, "").App(t))
	a.call(http.MethodPut, web, nginx).Failed(t, http.StatusConflict, "BEING_DELETED")
	a.call(http.MethodPost, apps+"?appServiceId=web", nginx).Failed(t, http.StatusConflict, "BEING_DELETED")

	a.connect().confirm(first)
	require.Equal(t, "DELETED", a.wait("?uid="+first.GetUid()))
	require.NotEqual(t, first.GetUid(), a.put(web, nginx).GetUid())
}

func TestMinReplicasHoldsForEveryChangeOfTheSpec(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(web, `{"spec": {"image": "a", "replicas": 1}}`)
	a.call(http.MethodPatch, "/v1/environments/dev", `{"policy": {"minReplicas": 3}}`).Into(t, new(pb.Environment))
	for _, response := range []testkit.Response{
		a.call(http.MethodPut, apps+"/other", nginx),
		a.call(http.MethodPatch, web, nginx),
		a.call(http.MethodPost, web+":scale", `{"replicas": 0}`),
	} {
		response.Failed(t, http.StatusBadRequest, "POLICY_VIOLATION", "spec.replicas")
	}
	a.call(http.MethodPatch, web, `{"labels": {"a": "1"}}`).App(t)
	a.call(http.MethodPost, web+":scale", `{"replicas": 3}`).App(t)
}

func TestClustersAndEnvironments(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	const create = "/v1/environments?environmentId=qa"
	a.call(http.MethodPost, create, `{"cluster": "nowhere"}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "cluster")
	a.call(http.MethodPost, create, `{"cluster": "local", "namespace": "dev"}`).Failed(t, http.StatusConflict, "ALREADY_EXISTS")
	var qa pb.Environment
	a.call(http.MethodPost, create, `{"cluster": "local"}`, "Idempotency-Key", "k").Into(t, &qa)
	require.Equal(t, "qa", qa.GetNamespace())
	require.Equal(t, "true", a.call(http.MethodPost, create, `{"cluster": "local"}`, "Idempotency-Key", "k").Header.Get("Idempotent-Replayed"))
	a.call(http.MethodPost, create, `{"cluster": "local"}`).Failed(t, http.StatusConflict, "ALREADY_EXISTS")
	a.call(http.MethodPatch, "/v1/environments/qa", `{"namespace": "x", "cluster": "y"}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "cluster", "namespace")

	var page pb.ListEnvironmentsResponse
	a.get("/v1/environments?pageSize=1").Into(t, &page)
	a.get("/v1/environments?pageToken="+page.GetNextPageToken()).Into(t, &page)
	qa.Usage = &pb.Usage{Cpu: "0", Memory: "0", Storage: "0"}
	testkit.EqualProto(t, &pb.ListEnvironmentsResponse{Environments: []*pb.Environment{&qa}}, &page)

	var cluster pb.Cluster
	a.call(http.MethodPatch, "/v1/clusters/local", `{"labels": {"region": "eu"}}`).Into(t, &cluster)
	require.Equal(t, "eu", cluster.GetLabels()["region"])
	a.call(http.MethodDelete, "/v1/clusters/local", "").Failed(t, http.StatusBadRequest, "HAS_CHILDREN")
	a.call(http.MethodDelete, "/v1/environments/qa", "", "If-Match", "stale").Failed(t, http.StatusPreconditionFailed, "ETAG_MISMATCH")
	for _, path := range []string{"/v1/environments/qa", "/v1/environments/dev", "/v1/clusters/local"} {
		require.Equal(t, http.StatusOK, a.call(http.MethodDelete, path, "").Code)
		a.get(path).Failed(t, http.StatusNotFound, "NOT_FOUND")
	}
}

func TestAnApplyCanReturnToThePortThatStillServes(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	const serving = `{"image": "v1", "ports": [{"containerPort": 80}]}`
	a.deploy(r, web, serving)
	moved := a.put(web, `{"spec": {"image": "v2", "ports": [{"containerPort": 81, "servicePort": 80}], "rollout": {"strategy": "Recreate"}}}`)
	a.settle(r, moved, pb.AppServiceStatus_FAILED, &pb.Problem{Reason: "ADMISSION_DENIED"})
	a.call(http.MethodPut, web, `{"spec": {"image": "v1", "ports": [{"containerPort": 82, "servicePort": 80}]}}`).
		Failed(t, http.StatusBadRequest, "INVALID_FIELD", "spec.ports[0].containerPort")
	require.EqualValues(t, 3, a.put(web, `{"spec": `+serving+`}`).GetGeneration())
}
