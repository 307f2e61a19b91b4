package child

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

// The edits are those that each tool makes, by its source.
func TestWhatOtherControllersDoOnPurposeSurvivesAWrite(t *testing.T) {
	annotate := func(key string) func(*appsv1.Deployment) {
		return func(d *appsv1.Deployment) { metadata.Annotate(&d.Spec.Template, key, "x") }
	}
	for name, c := range map[string]struct {
		edit func(*appsv1.Deployment)
		kept bool
	}{
		"kubectl rollout restart":  {annotate("kubectl.kubernetes.io/restartedAt"), true},
		"Reloader, by annotation":  {annotate("reloader.stakater.com/last-reloaded-from"), true},
		"linkerd inject":           {annotate("linkerd.io/inject"), true},
		"Istio's label for a pod":  {func(d *appsv1.Deployment) { d.Spec.Template.Labels["sidecar.istio.io/inject"] = "true" }, true},
		"Reloader, by variable":    {withVariable("STAKATER_DB_SECRET"), true},
		"a variable added by hand": {withVariable("DEBUG"), false},
		"kubectl rollout pause":    {func(d *appsv1.Deployment) { d.Spec.Paused = true }, false},
		"Reloader's pause": {func(d *appsv1.Deployment) {
			d.Spec.Paused = true
			metadata.Annotate(d, "deployment.reloader.stakater.com/paused-at", "now")
		}, true},
	} {
		desired := new(appsv1.Deployment)
		desired.Spec.Template.Labels = map[string]string{berthv1.LabelApp: "web"}
		desired.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Env: []corev1.EnvVar{{Name: "A"}}}}
		live := desired.DeepCopy()
		c.edit(live)
		next := New(new(berthv1.AppService), desired, live, berthv1.Child{}).Adjusted()
		Deployments.Replace(next, desired)
		assert.Equal(t, c.kept, equality.Semantic.DeepEqual(live.Spec, As[*appsv1.Deployment](next).Spec), name)
	}
}

func withVariable(name string) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) {
		c := &d.Spec.Template.Spec.Containers[0]
		c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: "1"})
	}
}
