package cluster_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"berth.dev/berth/internal/local/cluster"
)

func TestDataSurvivesARestart(t *testing.T) {
	t.Parallel()
	cfg := cluster.Config{Dir: t.TempDir(), CRDs: [][]byte{widgetCRD}}
	first := start(t, cfg)
	config, err := clientcmd.RESTConfigFromKubeConfig(first.Kubeconfig())
	require.NoError(t, err)
	client := kubernetes.NewForConfigOrDie(config)
	healthy := runPod(t, client, "default", newPod("healthy"))
	require.True(t, isReady(healthy))
	unready := newPod("unready")
	unready.Spec.Containers[0].Image = "app:sim-never-ready"
	unready = runPod(t, client, "default", unready)

	began := time.Now()
	require.NoError(t, first.Stop())
	t.Log("stopped in", time.Since(began))
	<-first.Done()
	start(t, cfg)

	// The old kubeconfig still works, and once the nodes are back at work neither pod has been touched.
	later := runPod(t, client, "default", newPod("later"))
	require.NotContains(t, []string{healthy.Status.PodIP, unready.Status.PodIP}, later.Status.PodIP)
	for name, version := range map[string]string{healthy.Name: healthy.ResourceVersion, unready.Name: unready.ResourceVersion} {
		pod, err := client.CoreV1().Pods("default").Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		require.Equal(t, version, pod.ResourceVersion, name)
	}
}

func TestAFailedStartQuotesTheLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "service-account.key"), []byte("damaged"), 0o600))

	_, err := cluster.Start(t.Context(), cluster.Config{Dir: dir})
	require.ErrorContains(t, err, "kube-apiserver.log ends with")
	require.ErrorContains(t, err, "service-account.key")
}

func start(t *testing.T, cfg cluster.Config) *cluster.Cluster {
	t.Helper()
	began := time.Now()
	c, err := cluster.Start(t.Context(), cfg)
	require.NoError(t, err)
	t.Log("started in", time.Since(began))
	t.Cleanup(func() { require.NoError(t, c.Stop()) })
	return c
}
