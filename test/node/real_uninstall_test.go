//go:build node

package node

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

var (
	appServices = berthv1.GroupVersion.WithResource("appservices")
	definitions = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	definition  = appServices.GroupResource().String()
)

// requireNoBerth protects a cluster that has Berth already, whose apps the run would take over and then delete.
func (s *site) requireNoBerth(t *testing.T) {
	_, err := metadata.NewForConfigOrDie(s.config).Resource(definitions).Get(s.ctx, definition, metav1.GetOptions{})
	require.Error(t, err, "this cluster has Berth already; choose one without the CRD %s", definition)
	require.NoError(t, client.IgnoreNotFound(err))
}

// uninstall removes all that the run put in the cluster. It does not count on Berth's help.
func (s *site) uninstall(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), patience)
	defer cancel()
	if t.Failed() {
		s.showLogs(ctx, t)
	}
	t.Log("Removing Berth and the namespaces that start with", s.id)
	// With its rights gone, the reconciler can make nothing again.
	output, err := s.helm(ctx, t, "uninstall", reconcilerRelease, serverRelease, "--ignore-not-found").CombinedOutput()
	assert.NoError(t, err, "%s", output)

	var left []string
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (done bool, err error) {
		left, err = s.deleteNamespaces(ctx)
		return len(left) == 0, err
	})
	require.NoError(t, err, "left behind: %s, and the CRD %s", left, definition)
	require.NoError(t, client.IgnoreNotFound(metadata.NewForConfigOrDie(s.config).Resource(definitions).Delete(ctx, definition, metav1.DeleteOptions{})))
}

// deleteNamespaces deletes the run's, and returns those that have not gone yet.
func (s *site) deleteNamespaces(ctx context.Context) (left []string, err error) {
	namespaces, err := s.kube.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	apps := metadata.NewForConfigOrDie(s.config).Resource(appServices)
	for _, namespace := range namespaces.Items {
		if !strings.HasPrefix(namespace.Name, s.id) {
			continue
		}
		left = append(left, namespace.Name)
		_, err := apps.Namespace(namespace.Name).Patch(ctx, appID, types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})
		if client.IgnoreNotFound(err) == nil && namespace.DeletionTimestamp == nil {
			err = s.kube.CoreV1().Namespaces().Delete(ctx, namespace.Name, metav1.DeleteOptions{})
		}
		if client.IgnoreNotFound(err) != nil {
			return left, err
		}
	}
	return left, nil
}

func (s *site) showLogs(ctx context.Context, t *testing.T) {
	pods, err := s.kube.CoreV1().Pods(s.id).List(ctx, metav1.ListOptions{})
	if !assert.NoError(t, err) {
		return
	}
	for _, pod := range pods.Items {
		log, err := s.kube.CoreV1().Pods(s.id).GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(40))}).DoRaw(ctx)
		if err != nil {
			log = []byte(err.Error())
		}
		t.Logf("the log of pod %s ends with:\n%s", pod.Name, log)
	}
}
