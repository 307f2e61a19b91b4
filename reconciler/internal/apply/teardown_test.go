package apply

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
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

func TestAnOrphanIsHandedOverWithNoHaltAndNoPinnedPods(t *testing.T) {
	app := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	app.Spec.Ports = []berthv1.Port{{ContainerPort: berthv1.ContainerPort{Number: 8080}}}
	objects, err := render.Objects(app)
	require.NoError(t, err)
	deployment, service := child.First[*appsv1.Deployment](objects), child.First[*corev1.Service](objects)
	plain := service.Spec.DeepCopy()
	deployment.Spec.Paused, deployment.Annotations[child.AnnotationHalted] = true, "why"
	service.Annotations[child.AnnotationOldPorts], service.Spec.Selector[appsv1.DefaultDeploymentUniqueLabelKey] = "80", "old"
	service.Spec.Ports[0].TargetPort = intstr.FromInt32(80)
	endSteering(app, deployment)
	endSteering(app, service)
	require.False(t, deployment.Spec.Paused)
	require.Equal(t, *plain, service.Spec)
}
