package e2e

import (
	"iter"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/test/harness"
)

const webSpec = `{
	"image": "nginx:1.27", "replicas": 2,
	"ports": [{"name": "http", "containerPort": 80}],
	"env": [{"name": "DB", "valueFrom": {"secretKeyRef": {"name": "db", "key": "url", "optional": true}}}],
	"resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
	"readinessProbe": {"httpGet": {"path": "/", "port": "http"}},
	"rollout": {"strategy": "RollingUpdate", "maxSurge": "25%", "maxUnavailable": 0}}`

func (s *stack) requireRunning(id, wantImage string, replicas int) {
	s.t.Helper()
	app, deployment := read[berthv1.AppService](s, id), s.deployment(id)
	require.Equal(s.t, wantImage, image(deployment))
	require.True(s.t, metav1.IsControlledBy(deployment, app))
	require.True(s.t, metav1.IsControlledBy(read[corev1.Service](s, id), app))
	pods := s.pods(id)
	require.Len(s.t, pods, replicas)
	for _, pod := range pods {
		require.Equal(s.t, wantImage, pod.Spec.Containers[0].Image)
		require.True(s.t, pod.Status.ContainerStatuses[0].Ready)
	}
}

func TestAnIntentOverRESTBecomesReadyAndAWatcherSeesEveryChange(t *testing.T) {
	s := newStack(t)
	pull, stop := iter.Pull2(s.server.API.Watch(testkit.Context(t), &pb.WatchAppServicesRequest{Environment: "dev"}))
	defer stop()
	watchUntil := func(matches func(*pb.WatchAppServicesResponse) bool) {
		for {
			event, err, _ := pull()
			require.NoError(t, err)
			if matches(event) {
				return
			}
		}
	}
	seeReady := func(generation int32) {
		watchUntil(func(event *pb.WatchAppServicesResponse) bool {
			app := event.GetAppService()
			return app.GetGeneration() == generation && app.GetStatus().GetState() == pb.AppServiceStatus_READY
		})
	}

	status := s.deploy("web", webSpec)
	s.requireRunning("web", "nginx:1.27", 2)
	require.Equal(t, []string{"web." + s.namespace + ".svc:80"}, status.GetAddresses())
	require.Len(t, s.deployment("web").Spec.Template.Spec.TopologySpreadConstraints, 2)
	seeReady(1)

	s.call(http.MethodPost, "web:scale", `{"replicas": 4}`)
	seeReady(2)
	s.requireRunning("web", "nginx:1.27", 4)
	require.Equal(t, 1, s.replicaSets("web"))

	s.patch("web", `{"image": "nginx:1.28"}`)
	seeReady(3)
	s.requireRunning("web", "nginx:1.28", 4)

	s.call(http.MethodDelete, "web", "")
	watchUntil(func(event *pb.WatchAppServicesResponse) bool {
		return event.GetType() == pb.WatchAppServicesResponse_DELETED
	})
	require.Empty(t, s.kubectl("get", "appservices,deployments,services", "-o", "name"))
	s.deploy("web", webSpec)
	s.remove("web", "")
}

func TestAGeneratedGRPCClientDoesTheSame(t *testing.T) {
	s := newStack(t)
	conn, err := grpc.NewClient(s.server.GRPC, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	ctx, api := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+harness.Token), pb.NewAppServicesClient(conn)

	_, err = api.CreateAppService(ctx, &pb.CreateAppServiceRequest{Environment: "dev", AppServiceId: "web", AppService: testkit.App(t, `{"spec": `+webSpec+`}`)})
	require.NoError(t, err)
	response, err := api.WaitAppService(ctx, &pb.WaitAppServiceRequest{Environment: "dev", AppServiceId: "web"})
	require.NoError(t, err)
	require.Equal(t, pb.WaitAppServiceResponse_READY, response.GetOutcome())
	s.requireRunning("web", "nginx:1.27", 2)

	_, err = api.ScaleAppService(ctx, &pb.ScaleAppServiceRequest{Environment: "dev", AppServiceId: "web", Replicas: new(int32(0))})
	require.NoError(t, err)
	s.ready("web")
	s.requireRunning("web", "nginx:1.27", 0)
	require.Equal(t, new(int32(0)), read[berthv1.AppService](s, "web").Spec.Replicas)
}

func TestTheCLIDeploysAndDeletes(t *testing.T) {
	s := newStack(t)
	berth := func(args ...string) *harness.Process {
		return harness.Start(t, program("berth"), append(args, "--server", s.server.GRPC, "--token", harness.Token, "-e", "dev")...)
	}
	require.NoError(t, berth("apply", "--wait", "-f", harness.File(t, `{"name": "web", "spec": `+webSpec+`}`)).Wait())
	s.requireRunning("web", "nginx:1.27", 2)

	failing := berth("apply", "--wait", "-f", harness.File(t, "name: web\nspec: {image: 'nginx:sim-crash'}"))
	require.EqualError(t, failing.Wait(), "exit status 3")
	require.Contains(t, failing.Output(), "CRASH_LOOP")

	require.NoError(t, berth("delete", "web", "--wait").Wait())
	absent[appsv1.Deployment](s, "web")
}

func TestTwentyCreatesWithOneKeyMakeOneWrite(t *testing.T) {
	s := newServer(t)
	servers := []*harness.Server{s.server, harness.StartServer(t, program("berthd"), s.database)}
	const body = `{"spec": ` + webSpec + `}`
	answers, replayed := make([]*pb.AppService, 20), make([]string, 20)
	start := make(chan struct{})
	var calls errgroup.Group
	for i := range answers {
		server := servers[i%2]
		overREST := testkit.Request(t, http.MethodPost, server.REST+apps+"?appServiceId=web", body,
			"Idempotency-Key", "once", "Authorization", "Bearer "+harness.Token)
		overGRPC := &pb.CreateAppServiceRequest{Environment: "dev", AppServiceId: "web", RequestId: "once", AppService: testkit.App(t, body)}
		calls.Go(func() (err error) {
			<-start
			if i%4 < 2 {
				var header metadata.MD
				answers[i], err = server.API.CreateAppService(t.Context(), overGRPC, grpc.Header(&header))
				replayed[i] = append(header.Get("idempotent-replayed"), "")[0]
				return err
			}
			response, err := testkit.Do(overREST)
			if err != nil {
				return err
			}
			answers[i], replayed[i] = new(pb.AppService), response.Header.Get("Idempotent-Replayed")
			return protojson.Unmarshal([]byte(response.Body), answers[i])
		})
	}
	close(start)
	require.NoError(t, calls.Wait())

	stored, replays := s.get("web"), 0
	require.EqualValues(t, 1, stored.GetGeneration())
	for i, answer := range answers {
		testkit.EqualProto(t, answers[0], answer)
		require.Equal(t, stored.GetEtag(), answer.GetEtag())
		if replayed[i] == "true" {
			replays++
		}
	}
	require.Equal(t, 19, replays)

	servers[1].Call(http.MethodPost, apps+"?appServiceId=web", `{"spec": {"image": "other"}}`, "Idempotency-Key", "once").
		Failed(t, http.StatusUnprocessableEntity, "IDEMPOTENCY_KEY_REUSED")
	s.patch("web", `{"replicas": 3}`)
	servers[1].Call(http.MethodPut, apps+"/web", body, "If-Match", stored.GetEtag()).Failed(t, http.StatusPreconditionFailed, "ETAG_MISMATCH")
}

func TestTheReconcilerCreatesAMissingNamespace(t *testing.T) {
	s := newServer(t)
	missing := s.namespace + "-new"
	s.startReconciler("--namespaces", missing)
	for id, namespace := range map[string]string{"new": missing, "foreign": "kube-system"} {
		s.server.Call(http.MethodPost, "/v1/environments?environmentId="+id, `{"cluster": "local", "namespace": "`+namespace+`"}`).Into(t, new(pb.Environment))
		s.server.Call(http.MethodPut, "/v1/environments/"+id+"/appServices/web", `{"spec": {"image": "nginx"}}`).App(t)
	}
	var response pb.WaitAppServiceResponse
	s.server.Call(http.MethodGet, "/v1/environments/new/appServices/web:wait", "").Into(t, &response)
	require.Equal(t, pb.WaitAppServiceResponse_READY, response.GetOutcome())
	s.server.Call(http.MethodGet, "/v1/environments/foreign/appServices/web:wait", "").Into(t, &response)
	require.Equal(t, []string{"NAMESPACE_NOT_SERVED"}, reasonsOf(response.GetAppService().GetStatus()))
}

func TestAnAppInANamespaceThatIsNoLongerServedCanOnlyBeOrphaned(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	pods := s.podNames("web")
	s.reconciler.Stop()
	s.served = emptyStack(t).namespace
	s.startReconciler()

	s.call(http.MethodDelete, "web", "")
	s.reach("web", "DELETING", "NAMESPACE_NOT_SERVED")
	s.remove("web", "orphan=true")
	require.Equal(t, pods, s.podNames("web"))
}
