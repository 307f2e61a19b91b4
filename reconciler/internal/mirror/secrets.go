package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/mirror/copies"
)

// secretPatience is the time between looks at whether what keeps a secret from the cluster has gone.
const secretPatience = 5 * time.Second

// withSecrets writes an AppService once the cluster has its secrets, so that no pod is made ahead of them.
func (c *Controller) withSecrets(ctx context.Context, desired *berthv1.AppService, previewOf string, write func() error) error {
	err := c.Copies.Provide(ctx, desired)
	if apierrors.IsNotFound(err) {
		if err := c.createNamespace(ctx, desired, previewOf); err != nil {
			return fmt.Errorf("create namespace %s: %w", desired.Namespace, err)
		}
		err = c.Copies.Provide(ctx, desired)
	}
	if obstacle, ok := errors.AsType[*copies.Obstacle](err); ok {
		return obstacleError(obstacle.Problem)
	}
	if err != nil {
		return err
	}
	return write()
}

func awaitsSecret(obstacle *berthv1.AppServiceStatus) bool {
	return obstacle != nil && (obstacle.Has(reason.SecretNameTaken) || obstacle.Has(reason.SecretUnavailable))
}

// replaceCopy has a copy made again if it is deleted while an app runs with it.
func (c *Controller) replaceCopy(ctx context.Context, e event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) {
	var apps berthv1.AppServiceList
	if c.client.List(ctx, &apps, client.InNamespace(e.Object.GetNamespace()), client.UnsafeDisableDeepCopy) != nil {
		return // The cache fails only as it stops.
	}
	for i := range apps.Items {
		if app := &apps.Items[i]; slices.Contains(slices.Collect(maps.Values(app.Spec.Control.Secrets)), e.Object.GetName()) {
			queue.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(app)})
		}
	}
}

// CopiesOf returns the names of some versions' copies, by secret.
func CopiesOf(pins []*pb.SecretPin) (byID map[string]string) {
	for _, pin := range pins {
		if byID == nil {
			byID = map[string]string{}
		}
		byID[pin.GetId()] = pin.GetCopy()
	}
	return byID
}

// pinsOf is the reverse of [CopiesOf], but for the versions' numbers.
func pinsOf(byID map[string]string) (pins []*pb.SecretPin) {
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		pins = append(pins, &pb.SecretPin{Id: id, Copy: byID[id]})
	}
	return pins
}
