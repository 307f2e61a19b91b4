package bench

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"berth.dev/berth/deploy/crd"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/cluster"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/reconcilertest"
	"berth.dev/berth/test/harness"
)

// controlPlane is a cluster, and an administrator's client with no rate limit.
type controlPlane struct {
	*bench
	cluster *cluster.Cluster
	kube    kubernetes.Interface
}

func (b *bench) startCluster() *controlPlane {
	started, err := cluster.Start(b.ctx, cluster.Config{Dir: b.TempDir(), CRDs: [][]byte{crd.AppServices}})
	b.check(err)
	b.Cleanup(func() { b.check(started.Stop()) })
	config := started.RESTConfig()
	config.ContentType = runtime.ContentTypeProtobuf
	kube, err := kubernetes.NewForConfig(config)
	b.check(err)
	version, err := kube.Discovery().ServerVersion()
	b.check(err)
	b.report.Machine.Kubernetes = version.GitVersion
	return &controlPlane{b, started, kube}
}

// addNamespace also makes the Secret that the apps use.
func (c *controlPlane) addNamespace(ctx context.Context, name string) error {
	_, err := c.kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if err == nil {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}, StringData: map[string]string{"url": "postgres://db/shop"}}
		_, err = c.kube.CoreV1().Secrets(name).Create(ctx, secret, metav1.CreateOptions{})
	}
	return err
}

func (c *controlPlane) addEnvironmentNamespaces() {
	c.each(c.environments, func(ctx context.Context, i int) error { return c.addNamespace(ctx, c.environmentOf(i)) })
}

// awaitRest waits until next to nothing is being written, so that one side's
// events and endpoints are not charged to the next.
func (c *controlPlane) awaitRest() {
	const leaseRenewals = 2
	last := 0
	c.await("the cluster to come to rest", 500*time.Millisecond, func() bool {
		list, err := c.kube.CoreV1().Namespaces().List(c.ctx, metav1.ListOptions{Limit: 1})
		c.check(err)
		revision, err := strconv.Atoi(list.ResourceVersion) // With etcd, it counts every write.
		c.check(err)
		defer func() { last = revision }()
		return revision-last <= leaseRenewals
	})
}

// resourceOf returns what the mirror would make of an app.
func (b *bench) resourceOf(app *pb.AppService) *berthv1.AppService {
	resource, err := reconcilertest.Mirror(&pb.Intent{AppService: app})
	b.check(err)
	resource.APIVersion, resource.Kind = "berth.dev/v1", "AppService"
	return resource
}

// resourceWriter is the API server's baseline. It applies copies of the custom
// resource for the service's first app, from JSON that is made once.
func (c *controlPlane) resourceWriter(model *service) call {
	app, err := model.api.GetAppService(c.ctx, &pb.GetAppServiceRequest{Environment: c.environmentOf(0), AppServiceId: appID(0)})
	c.check(err)
	data, err := json.Marshal(c.resourceOf(app))
	c.check(err)
	config := c.cluster.RESTConfig()
	client, err := rest.HTTPClientFor(config)
	c.check(err)
	c.addEnvironmentNamespaces()
	c.awaitRest()

	var next counter
	parts := strings.Split(string(data), appID(0))
	return func(ctx context.Context) error {
		i := next.take()
		url := config.Host + "/apis/berth.dev/v1/namespaces/" + c.environmentOf(i) + "/appservices/" + appID(i) + "?fieldManager=bench"
		header := http.Header{"Content-Type": {"application/apply-patch+yaml"}}
		return send(ctx, client, http.MethodPatch, url, header, strings.Join(parts, appID(i)))
	}
}

// stack is all of Berth.
type stack struct {
	*bench
	plane      *controlPlane
	service    *service
	reconciler process
}

func (b *bench) startStack() *stack {
	s := &stack{bench: b, plane: b.startCluster()}
	s.service = b.startService(b.newDatabase(b.startPostgres()))
	s.launchReconciler()
	s.reconciler.Await(connected)
	return s
}

const connected = `"connected to the server"`

func (s *stack) launchReconciler() { s.reconciler = s.newReconciler("--leader-elect=false") }

func (s *stack) newReconciler(election string) process {
	metrics := s.prepareProcess()
	return process{harness.Start(s.B, s.berthd, "reconciler",
		"--server", s.service.server.GRPC, "--cluster", "local", "--token-file", harness.File(s.B, s.service.reconciler),
		"--kubeconfig", harness.File(s.B, string(s.plane.cluster.Kubeconfig())), election,
	), "reconciler", metrics}
}

// addTeam makes an environment and its namespace.
func (s *stack) addTeam(name string) string {
	s.service.addEnvironment(name)
	s.check(s.plane.addNamespace(s.ctx, name))
	return name
}

func (s *stack) profileBoth(name string) (stop func()) {
	return s.profile(name, s.service.process, s.reconciler)
}
