package cluster_test

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"berth.dev/berth/internal/local/cluster"
)

//go:embed testdata/widgets.yaml
var widgetCRD []byte

// Tests share one cluster, a namespace each.
var (
	shared   *cluster.Cluster
	client   kubernetes.Interface
	auditLog string
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	dir, err := os.MkdirTemp("", "berth-cluster-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	auditLog = filepath.Join(dir, "audit.log")
	shared, err = cluster.Start(context.Background(), cluster.Config{
		Dir: dir, Log: slog.Default(), CRDs: [][]byte{widgetCRD}, AuditLog: auditLog,
	})
	if err != nil {
		return err
	}
	client = kubernetes.NewForConfigOrDie(shared.RESTConfig())
	m.Run()
	return shared.Stop()
}

func eventually(t *testing.T, check func(c *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, 30*time.Second, 25*time.Millisecond)
}

func newNamespace(t *testing.T) string {
	t.Helper()
	namespace, err := client.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) {
		_, err := client.CoreV1().ServiceAccounts(namespace.Name).Get(t.Context(), "default", metav1.GetOptions{})
		require.NoError(c, err)
	})
	return namespace.Name
}

func newPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
	}
}

// runPod creates a pod and returns it with the first status that its node reports.
func runPod(t *testing.T, client kubernetes.Interface, namespace string, pod *corev1.Pod) *corev1.Pod {
	t.Helper()
	pods := client.CoreV1().Pods(namespace)
	created, err := pods.Create(t.Context(), pod, metav1.CreateOptions{})
	require.NoError(t, err)
	changes, err := pods.Watch(t.Context(), metav1.ListOptions{
		FieldSelector: "metadata.name=" + pod.Name, ResourceVersion: created.ResourceVersion, TimeoutSeconds: new(int64(30)),
	})
	require.NoError(t, err)
	defer changes.Stop()
	for change := range changes.ResultChan() {
		if pod, ok := change.Object.(*corev1.Pod); ok && pod.Status.StartTime != nil {
			return pod
		}
	}
	require.FailNow(t, "no node reported on the pod")
	return nil
}

// awaitPod waits until a check of the pod's present state passes.
func awaitPod(t *testing.T, pod *corev1.Pod, check func(*assert.CollectT, *corev1.Pod)) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		now, err := client.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})
		require.NoError(c, err)
		check(c, now)
	})
}

func isReady(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}
