package mirror

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// stall returns the obstacle of an intent that has stalled, which follows on from the one before.
func (c *Controller) stall(ctx context.Context, key types.NamespacedName, problem berthv1.Problem, before *berthv1.AppServiceStatus) *berthv1.AppServiceStatus {
	status := cmp.Or(before.DeepCopy(), new(berthv1.AppServiceStatus))
	if !status.Has(problem.Reason) {
		app := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		_ = c.client.Get(ctx, key, app) // An Event can be about an object that could not be made.
		c.events.Eventf(app, nil, corev1.EventTypeWarning, berthv1.CamelCase(problem.Reason), "Mirror", "%.1000s", problem.Summary())
	}
	status.Declare(berthv1.Failed, []berthv1.Problem{problem})
	return status
}
