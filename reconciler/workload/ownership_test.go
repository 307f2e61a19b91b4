package workload

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func TestAChildThatTheGarbageCollectorHasOrphanedIsReleased(t *testing.T) {
	app := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web"}}
	child := &corev1.Service{ObjectMeta: objectMeta(app, "web")}
	require.False(t, isOrphanedByKubernetes(app, child))
	child.OwnerReferences = nil
	require.True(t, isOrphanedByKubernetes(app, child))
	require.False(t, isOrphanedByKubernetes(app, new(corev1.PersistentVolumeClaim)), "a claim never has an owner")
}

func TestAClaimDoesNotInheritWhatADeployerPrunesBy(t *testing.T) {
	app := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{
		Name:        "web",
		Labels:      map[string]string{"team": "a", "app.kubernetes.io/instance": "shop", "argocd.argoproj.io/instance": "shop"},
		Annotations: map[string]string{"argocd.argoproj.io/tracking-id": "shop:berth.dev/AppService:dev/web"},
	}}
	app.Spec.Storage = []berthv1.Storage{{Name: "data"}}
	claim := renderClaims(app)[0]
	require.Equal(t, map[string]string{"team": "a", labelManagedBy: "berth"}, withoutBerthKeys(claim.GetLabels()))
	require.Empty(t, withoutBerthKeys(claim.GetAnnotations()))
}
