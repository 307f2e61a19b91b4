// Package chart installs Berth's chart with real Helm, and stands in for the kubelet
// that the test cluster lacks by running a release's container as a local process.
package chart

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

// HelmVariable holds the path of Helm. make test-deploy sets it.
const HelmVariable = "BERTH_TEST_HELM"

const owner = client.FieldOwner("test")

// Namespace is a namespace that admits only pods of the restricted Pod Security level.
type Namespace struct {
	Name string

	tb         testing.TB
	kube       client.Client
	kubeconfig []byte
}

// NewNamespace creates one, unless it exists. The kubeconfig is an administrator's, of the same cluster as kube.
func NewNamespace(tb testing.TB, kube client.Client, kubeconfig []byte, name string) *Namespace {
	tb.Helper()
	restricted := map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	require.NoError(tb, kube.Apply(tb.Context(), corev1apply.Namespace(name).WithLabels(restricted), owner))
	return &Namespace{Name: name, tb: tb, kube: kube, kubeconfig: kubeconfig}
}

// Secret creates or changes a Secret.
func (n *Namespace) Secret(name string, data map[string]string) {
	n.tb.Helper()
	require.NoError(n.tb, n.kube.Apply(n.tb.Context(), corev1apply.Secret(name, n.Name).WithStringData(data), owner))
}

// Install installs or upgrades a release of the checkout's chart from values in
// YAML, and waits until its simulated pods are ready.
func (n *Namespace) Install(release, values string) {
	n.tb.Helper()
	n.Helm("upgrade", "--install", release, Dir(), "--reset-values", "--values", harness.File(n.tb, "---\n"+values), "--wait")
}

// Helm runs a command of Helm's in this namespace, which must succeed.
func (n *Namespace) Helm(args ...string) string {
	n.tb.Helper()
	output, err := Helm(n.tb, append(args, "--namespace", n.Name, "--kubeconfig", harness.File(n.tb, string(n.kubeconfig)))...)
	require.NoError(n.tb, err, output)
	return output
}

// Helm runs Helm, away from the user's settings and clusters.
func Helm(tb testing.TB, args ...string) (output string, err error) {
	helm := exec.CommandContext(testkit.Context(tb), cmp.Or(os.Getenv(HelmVariable), "helm"), args...)
	helm.Env = []string{"HOME=" + tb.TempDir(), "PATH=" + os.Getenv("PATH")}
	printed, err := helm.CombinedOutput()
	return string(printed), err
}

// Dir returns the folder of the checkout's chart.
func Dir() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "../../../deploy/chart")
}
