package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"berth.dev/berth/internal/local/cluster"
)

func TestGarbageCollectorKnowsTheCRDs(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	version := schema.GroupVersion{Group: "test.berth.dev", Version: "v1"}
	widgets := dynamic.NewForConfigOrDie(shared.RESTConfig()).Resource(version.WithResource("widgets")).Namespace(namespace)
	owner := new(unstructured.Unstructured)
	owner.SetGroupVersionKind(version.WithKind("Widget"))
	owner.SetName("owner")
	owner, err := widgets.Create(t.Context(), owner, metav1.CreateOptions{})
	require.NoError(t, err)
	configMaps := client.CoreV1().ConfigMaps(namespace)
	_, err = configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: "owned", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())},
	}}, metav1.CreateOptions{})
	require.NoError(t, err)

	require.NoError(t, widgets.Delete(t.Context(), "owner", metav1.DeleteOptions{}))
	eventually(t, func(c *assert.CollectT) {
		_, err := configMaps.Get(t.Context(), "owned", metav1.GetOptions{})
		require.True(c, apierrors.IsNotFound(err))
	})
}

func TestInstallCRDsRefusesOtherKinds(t *testing.T) {
	t.Parallel()
	err := cluster.InstallCRDs(t.Context(), shared.RESTConfig(), []byte("kind: Secret\nmetadata: {name: key}"))
	require.ErrorContains(t, err, `Secret "key" is not a CustomResourceDefinition`)
}
