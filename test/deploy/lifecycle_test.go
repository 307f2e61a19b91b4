package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness/chart"
)

// earlierChart returns a chart whose CRD lacks the short name appsvc.
func earlierChart(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "berth")
	require.NoError(t, os.CopyFS(dir, os.DirFS(chart.Dir())))
	crd := filepath.Join(dir, "files/berth.dev_appservices.yaml")
	require.NoError(t, os.WriteFile(crd, []byte(strings.Replace(readFile(t, crd), "- appsvc\n", "- earlier\n", 1)), 0o600))
	return dir
}

func TestAppsRunOnThroughUpgradeUninstallAndReinstall(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	shortNames := func() string {
		return s.kubectl("get", "crd", "appservices.berth.dev", "-o", "jsonpath={.spec.names.shortNames[*]}")
	}

	t.Log("with no values, the operator serves every namespace")
	s.system.Helm("install", "berth", earlierChart(t), "--wait")
	testkit.Eventually(t, func(c *assert.CollectT) { require.Len(c, s.runningPods("berth-system"), 2) })
	s.kubectl("-n", "berth-system", "wait", "poddisruptionbudget/berth", "--for=jsonpath={.status.disruptionsAllowed}=1", "--timeout=80s")
	operator := s.system.Run(program("berthd"), "berth").AwaitProbes()
	s.system.Run(program("berthd"), "berth").AwaitProbes().Stop() // A standby must be ready too, or no rollout would end.
	s.kubectl("create", "namespace", "shop")
	s.runApp("shop", "nginx:1.27")
	pods := s.runningPods("shop")
	require.Len(t, pods, 2)
	require.Equal(t, "earlier", shortNames())
	s.requireNoAlpha()

	t.Log("an upgrade changes the CRD and the rights, and restarts no app")
	operator.Stop()
	s.system.Install("berth", "reconciler: {namespaces: [shop]}")
	require.Equal(t, "appsvc", shortNames())
	require.Empty(t, s.kubectl("get", "clusterroles,clusterrolebindings", "-l", "app.kubernetes.io/name=berth", "-o", "name"))
	operator = s.system.Run(program("berthd"), "berth").AwaitProbes()
	s.kubectl("-n", "shop", "delete", "poddisruptionbudget", "web")
	s.kubectl("-n", "shop", "wait", "poddisruptionbudget/web", "--for=create", "--timeout=80s")
	require.Equal(t, pods, s.runningPods("shop"))

	var record corev1.Secret
	require.NoError(t, s.kube.Get(t.Context(), client.ObjectKey{Namespace: "berth-system", Name: "sh.helm.release.v1.berth.v2"}, &record))
	require.Less(t, len(record.Data["release"]), corev1.MaxSecretSize/2, "Helm's record of a release is outgrowing its Secret")

	t.Log("uninstalling leaves only the CRD and the apps")
	operator.Stop()
	s.system.Helm("uninstall", "berth", "--wait")
	require.Empty(t, s.kubectl("get", "deployments,services,serviceaccounts,roles,rolebindings,poddisruptionbudgets", "-A", "-l", "app.kubernetes.io/name=berth", "-o", "name"))
	require.Empty(t, s.kubectl("get", "crd", "appservices.berth.dev", "-o", "jsonpath={.metadata.deletionTimestamp}"))
	require.Equal(t, "READY", s.kubectl("-n", "shop", "get", "appservice", "web", "-o", "jsonpath={.status.state}{.metadata.deletionTimestamp}"))

	t.Log("a new install takes up both")
	s.system.Install("berth", "")
	require.Equal(t, pods, s.runningPods("shop"))
	s.system.Run(program("berthd"), "berth")
	s.runApp("shop", "nginx:1.28")
	require.Contains(t, s.runningPods("shop")[0], "nginx:1.28")
}

func (s *site) requireNoAlpha() {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		output, _ := s.tryKubectl("get", "--raw", "/apis/berth.dev/v1alpha1/appservices")
		require.Contains(c, output, "NotFound")
	})
}
