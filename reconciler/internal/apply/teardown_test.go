package apply

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/render"
)

func TestAChildThatTheGarbageCollectorHasOrphanedIsReleased(t *testing.T) {
	app := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web"}}
	objects, err := render.Objects(app)
	require.NoError(t, err)
	require.False(t, isOrphanedByKubernetes(app, objects[0]))
	objects[0].SetOwnerReferences(nil)
	require.True(t, isOrphanedByKubernetes(app, objects[0]))
	require.False(t, isOrphanedByKubernetes(app, new(corev1.PersistentVolumeClaim)), "a claim never has an owner")
}
