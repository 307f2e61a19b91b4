package render

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

func TestAClaimDoesNotInheritWhatADeployerPrunesBy(t *testing.T) {
	app := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{
		Name:        "web",
		Labels:      map[string]string{"team": "a", "app.kubernetes.io/instance": "shop", "argocd.argoproj.io/instance": "shop"},
		Annotations: map[string]string{"argocd.argoproj.io/tracking-id": "shop:berth.dev/AppService:dev/web"},
	}}
	app.Spec.Storage = []berthv1.Storage{{Name: "data"}}
	claim := renderClaims(app)[0]
	require.Equal(t, map[string]string{"team": "a", LabelManagedBy: "berth"}, metadata.WithoutBerthKeys(claim.GetLabels()))
	require.Empty(t, metadata.WithoutBerthKeys(claim.GetAnnotations()))
}
