package plan

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
)

// bridgePortNames has the Service target a port by number while some pod does
// not know it by name. Renaming a port would otherwise cut off the old pods.
func (p *planner) bridgePortNames(desired []child.Object) {
	service := child.First[*corev1.Service](desired)
	if service == nil {
		return
	}
	declared := render.PortsOf(&child.First[*appsv1.Deployment](desired).Spec.Template.Spec)
	for i, port := range render.ExposedPorts(p.app) {
		isNamed := func(has corev1.ContainerPort) bool { return has.Name == port.Name }
		lacksName := func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(render.PortsOf(&pod.Spec), isNamed)
		}
		// A podPatch can give an earlier container's port the same name, and the first one wins.
		first := slices.IndexFunc(declared, isNamed)
		if first >= 0 && declared[first].ContainerPort != port.Number || slices.ContainsFunc(p.seen.Stable().Pods, lacksName) {
			service.Spec.Ports[i].TargetPort = intstr.FromInt32(port.Number)
		}
	}
}
