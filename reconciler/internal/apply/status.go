package apply

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// countsInterval is the least time from one status write to the next that has only
// pod counts to tell, so that a quick rollout costs two rather than one for each pod.
const countsInterval = 5 * time.Second

// SaveStatus writes an app's status if it has changed. If the change can wait, it says for how long instead.
func (w *Writer) SaveStatus(ctx context.Context, app *berthv1.AppService, status berthv1.AppServiceStatus) (wait time.Duration, err error) {
	repairs := w.repairs.waiting(app)
	status.AddRepairs(repairs...)
	if before := app.Status; !equality.Semantic.DeepEqual(status, before) {
		if wait = w.canWait(app, status); wait > 0 {
			return wait, nil
		}
		app.Status = status
		if err := w.cluster.Write(ctx, "update the status of", app, func(ctx context.Context) error { return w.cluster.Status().Update(ctx, app) }); err != nil {
			app.Status = before
			return 0, client.IgnoreNotFound(err)
		}
		w.statusTimes.Set(app.UID, time.Now(), countsInterval)
		w.announce(ctx, app, &before)
	}
	w.repairs.forget(app, repairs)
	w.unsaved.Delete(app.UID)
	return 0, nil
}

// canWait says for how long, if a rollout has news of its pod counts alone.
func (w *Writer) canWait(app *berthv1.AppService, status berthv1.AppServiceStatus) time.Duration {
	status.Replicas, status.Rollout, status.ImageDigest = app.Status.Replicas, app.Status.Rollout, app.Status.ImageDigest
	remembered, _ := w.statusTimes.Get(app.UID)
	if last, ok := remembered.(time.Time); ok && status.State == berthv1.Progressing && equality.Semantic.DeepEqual(status, app.Status) {
		return max(0, countsInterval-time.Since(last))
	}
	return 0
}
