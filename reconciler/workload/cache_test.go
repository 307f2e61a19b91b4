package workload

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheCacheKeepsOnlyASecretsNameAndVersion(t *testing.T) {
	secret, want := metadataOf(kindSecret), metadataOf(kindSecret)
	want.ObjectMeta = metav1.ObjectMeta{Namespace: "dev", Name: "db", UID: "u", ResourceVersion: "1"}
	secret.ObjectMeta = want.ObjectMeta
	secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData": {"password": "hunter2"}}`}
	secret.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubectl"}}

	cached, err := slim(secret)
	require.NoError(t, err)
	require.Equal(t, want, cached)
}
