package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestAClaimBindsGrowsAndTakesItsVolumeAlong(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	claims := client.CoreV1().PersistentVolumeClaims(namespace)
	awaitSize := func(want string) {
		eventually(t, func(c *assert.CollectT) {
			claim, err := claims.Get(t.Context(), "data", metav1.GetOptions{})
			require.NoError(c, err)
			require.Equal(c, corev1.ClaimBound, claim.Status.Phase)
			require.Equal(c, want, claim.Status.Capacity.Storage().String())
		})
	}
	_, err := claims.Create(t.Context(), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "data"},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
		},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	awaitSize("1Gi")

	pod := newPod("database")
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
	}}}
	require.True(t, isReady(runPod(t, client, namespace, pod)))

	claim, err := claims.Patch(t.Context(), "data", types.MergePatchType,
		[]byte(`{"spec":{"resources":{"requests":{"storage":"5Gi"}}}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	awaitSize("5Gi")

	require.NoError(t, client.CoreV1().Pods(namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
	require.NoError(t, claims.Delete(t.Context(), claim.Name, metav1.DeleteOptions{}))
	eventually(t, func(c *assert.CollectT) {
		_, err := client.CoreV1().PersistentVolumes().Get(t.Context(), claim.Spec.VolumeName, metav1.GetOptions{})
		require.True(c, apierrors.IsNotFound(err))
	})
}
