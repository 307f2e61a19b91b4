//go:build node

package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"berth.dev/berth/test/harness"
	"berth.dev/berth/test/node/internal/traffic"
)

const (
	serverRelease     = "berth-server"
	reconcilerRelease = "berth"
	grpcPort          = "9090"
)

// install does what docs/install.md says, with the image, the chart and the command of a release.
func (s *site) install(t *testing.T) {
	databaseURL := setting(t, "NODE_DATABASE_URL", "a Postgres database that pods can reach, for Berth to fill")
	s.requireNoBerth(t)
	s.cli = filepath.Join(unpack(s.ctx, t, released(t, "berth_*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")), "berth")
	repository, digest := s.images.pushRelease(t, released(t, "berthd_*_oci.tar"))
	common := fmt.Sprintf("replicas: 1\nimage: {repository: %q, digest: %q}\n", repository, digest)

	t.Cleanup(func() { s.uninstall(t) })
	_, err := s.kube.CoreV1().Namespaces().Create(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: s.id, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, metav1.CreateOptions{})
	require.NoError(t, err)

	t.Log("Installing the server in namespace", s.id)
	address, certificate := s.installServer(t, common, databaseURL)
	t.Log("Installing the reconciler")
	s.secret(t, "reconciler", map[string]string{"token": s.register(t), "ca.crt": certificate})
	s.installRelease(t, reconcilerRelease, common+fmt.Sprintf(
		"component: reconciler\nreconciler: {server: %q, cluster: %s, allowExec: true, token: {secret: reconciler}, ca: {secret: reconciler}, prometheusUrl: %q}", address, s.id, s.prometheus))
	s.awaitPod(t, selectorOf(reconcilerRelease))
}

// installServer returns the server's address in the cluster, and its certificate.
func (s *site) installServer(t *testing.T, common, databaseURL string) (address, certificate string) {
	s.installRelease(t, serverRelease, common+"component: server\nserver: {database: {secret: server}, adminToken: {secret: server}, tlsSecret: server}")

	// The guest has no DNS, so the certificate is for the Service's IP address. The pod waits for it.
	service, err := s.kube.CoreV1().Services(s.id).Get(s.ctx, serverRelease, metav1.GetOptions{})
	require.NoError(t, err)
	chain, key, err := cert.GenerateSelfSignedCertKey(service.Spec.ClusterIP, []net.IP{net.IPv4(127, 0, 0, 1)}, nil)
	require.NoError(t, err)
	token := rand.Text()
	s.secret(t, "server", map[string]string{"url": databaseURL, "token": token, "tls.crt": string(chain), "tls.key": string(key)})

	pod, authority := s.awaitPod(t, selectorOf(serverRelease)), harness.File(t, string(chain))
	address = net.JoinHostPort(service.Spec.ClusterIP, grpcPort)
	s.connect = func(ctx context.Context) (_ []string, err error) {
		server := address
		if !s.routed {
			server, err = s.forward(ctx, pod, grpcPort)
		}
		return []string{"BERTH_SERVER=" + server, "BERTH_TOKEN=" + token, "BERTH_CA_FILE=" + authority}, err
	}
	return address, string(chain)
}

func (s *site) installRelease(t *testing.T, release, values string) {
	execute(t, s.helm(s.ctx, t, "install", release, released(t, "berth-*.tgz"), "--values", harness.File(t, values)))
}

func (s *site) helm(ctx context.Context, t *testing.T, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, setting(t, "BERTH_TEST_HELM", "the path of Helm"), append(args, "--namespace", s.id, "--kubeconfig", s.kubeconfig)...)
}

// released returns the one file of the release that matches a pattern.
func released(t *testing.T, pattern string) string {
	paths, err := filepath.Glob(filepath.Join(setting(t, "BERTH_TEST_DIST", "the folder that make dist wrote"), pattern))
	require.NoError(t, err)
	require.Len(t, paths, 1, pattern)
	return paths[0]
}

func (s *site) secret(t *testing.T, name string, data map[string]string) {
	_, err := s.kube.CoreV1().Secrets(s.id).Create(s.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: data}, metav1.CreateOptions{})
	require.NoError(t, err)
}

func selectorOf(release string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: "app.kubernetes.io/instance=" + release}
}

// awaitPod returns the name of a pod in Berth's namespace, once one that is selected is ready.
func (s *site) awaitPod(t *testing.T, selector metav1.ListOptions) (name string) {
	t.Helper()
	s.await(t, func() error {
		pods, err := s.kube.CoreV1().Pods(s.id).List(s.ctx, selector)
		if err != nil {
			return err
		}
		var states []string
		for _, pod := range pods.Items {
			if serves(&pod) {
				name = pod.Name
				return nil
			}
			states = append(states, pod.Status.String())
		}
		return fmt.Errorf("no pod is ready: %s", strings.Join(states, "\n"))
	})
	return name
}

func (s *site) startUsers(t *testing.T) {
	if s.routed {
		s.users = &users{local: traffic.Handler()}
		return
	}
	_, err := s.kube.CoreV1().Pods(s.id).Create(s.ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: usersPod},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: usersPod, Image: s.images.pushLoad(t),
			// With no share of a busy node, it would miss its beat and blame the app for its own delays.
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}},
			SecurityContext: &corev1.SecurityContext{
				RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
				Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	s.awaitPod(t, metav1.ListOptions{FieldSelector: "metadata.name=" + usersPod})
	s.users = &users{kube: s.kube, namespace: s.id}
}
