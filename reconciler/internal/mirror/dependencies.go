package mirror

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// How soon an app that waits for a dependency's write is looked at again.
const dependencyPoll, refusedDependencyPoll = 100 * time.Millisecond, 2 * time.Second

// awaitDependencies returns how long a new rollout must wait, or zero, and why if that
// may last. The workload sees only AppServices, so it would take a dependency whose
// own change is not written yet for ready.
func (c *Controller) awaitDependencies(ctx context.Context, key types.NamespacedName, entry Entry) (time.Duration, *berthv1.AppServiceStatus) {
	app := entry.Intent.GetAppService()
	onApp := func(dependency *pb.Dependency) bool { return dependency.GetAppService() != "" }
	if !slices.ContainsFunc(app.GetSpec().GetDependsOn(), onApp) || !isLive(app) || app.GetPaused() || app.GetRollback() != nil {
		return 0, nil
	}
	if present := c.cached(ctx, key); present.IntentUID() == app.GetUid() && present.AppGeneration() >= int64(app.GetRolloutGeneration()) {
		return 0, nil
	}
	if !c.Intents.isComplete() {
		return dependencyPoll, nil
	}
	for _, dependency := range app.GetSpec().GetDependsOn() {
		key.Name = dependency.GetAppService()
		other, known := c.Intents.Get(key)
		switch needed := other.Intent.GetAppService(); {
		case !known || !isLive(needed) || c.cached(ctx, key).Annotations[berthv1.AnnotationEtag] == needed.GetEtag():
		case other.Obstacle == nil:
			return dependencyPoll, nil
		default:
			status := cmp.Or(entry.Obstacle.DeepCopy(), new(berthv1.AppServiceStatus))
			status.Declare(berthv1.Progressing, []berthv1.Problem{{
				Reason: reason.DependencyNotReady, Hint: reason.Lookup(reason.DependencyNotReady).Hint,
				Message: fmt.Sprintf("The cluster has not taken the latest change of app %s.", key.Name),
			}})
			return refusedDependencyPoll, status
		}
	}
	return 0, nil
}

// isLive reports whether the mirror means to write an app.
func isLive(app *pb.AppService) bool { return app.GetDeleteTime() == nil && app.GetLostWrite() == nil }

// cached returns an AppService that must not be changed, which is empty if there is none.
func (c *Controller) cached(ctx context.Context, key types.NamespacedName) *berthv1.AppService {
	var present berthv1.AppService
	_ = c.client.Get(ctx, key, &present, client.UnsafeDisableDeepCopy) // A cache fails only for what it lacks.
	return &present
}
