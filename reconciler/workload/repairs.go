package workload

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/drift"
)

var repairsMade = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "berth_drift_repairs_total", Help: "Changes made outside Berth that were put back, by the kind of object.",
}, []string{"kind"})

// NoteRepair has a repair of the AppService itself recorded in its status.
func (c *Controller) NoteRepair(_ context.Context, app *berthv1.AppService, repair berthv1.Repair) {
	c.repairs.add(app, repair)
	c.queue.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(app)})
}

// noteRepair records a write that no change of the spec called for.
func (p *pass) noteRepair(c *child, written client.Object) {
	switch last := p.lastWrite(c); {
	case last.Rendered != c.rendered():
	case c.live == nil:
		p.repairs.add(p.app, drift.Repair(c.kind.name(), written.GetName(), nil))
	case last.Settings == p.settings(c):
		p.noteChanges(c, written)
	}
}

func (p *pass) noteChanges(c *child, written client.Object) {
	fields := drift.Fields(c.live, written)
	if isClaim(written) {
		// A disk grows when it can, which may be long after the spec asked.
		fields = slices.DeleteFunc(fields, func(path string) bool { return strings.HasPrefix(path, "spec.") })
	}
	if len(fields) > 0 {
		p.repairs.add(p.app, drift.Repair(c.kind.name(), written.GetName(), fields))
	}
}

// settings digests what is asked of an object besides its content. A generation
// would not do: labels make none, and resuming makes one.
func (p *pass) settings(c *child) string {
	return berthv1.Hash(struct {
		Labels, Annotations map[string]string
		Replicas            *int32
		Autoscaling         *berthv1.Autoscaling
	}{c.desired.GetLabels(), c.desired.GetAnnotations(), p.app.Spec.Replicas, p.app.Spec.Autoscaling})
}

// repairQueue holds repairs until a status has them. The pass that makes one may
// lose its status write to a conflict, and the next would find nothing amiss.
type repairQueue struct {
	mu    sync.Mutex
	byApp map[string][]berthv1.Repair
}

func newRepairQueue() *repairQueue {
	// A rate cannot see a series' first increase.
	repairsMade.WithLabelValues(berthv1.Kind)
	for _, kind := range allKinds {
		repairsMade.WithLabelValues(kind.name())
	}
	return &repairQueue{byApp: map[string][]berthv1.Repair{}}
}

func (q *repairQueue) add(app *berthv1.AppService, repair berthv1.Repair) {
	kind, _, _ := strings.Cut(repair.Object, "/")
	repairsMade.WithLabelValues(kind).Inc()
	q.mu.Lock()
	defer q.mu.Unlock()
	repairs := q.byApp[app.Identity()]
	q.byApp[app.Identity()] = append(repairs[max(0, len(repairs)+1-berthv1.MaxRepairs):], repair)
}

func (q *repairQueue) waiting(app *berthv1.AppService) []berthv1.Repair {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.byApp[app.Identity()])
}

func (q *repairQueue) forget(app *berthv1.AppService, recorded []berthv1.Repair) {
	q.mu.Lock()
	defer q.mu.Unlock()
	id := app.Identity()
	if q.byApp[id] = slices.DeleteFunc(q.byApp[id], func(r berthv1.Repair) bool { return r.In(recorded) }); len(q.byApp[id]) == 0 {
		delete(q.byApp, id)
	}
}
