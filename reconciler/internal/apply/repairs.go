package apply

import (
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/drift"
)

var repairsMade = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "berth_drift_repairs_total", Help: "Changes made outside Berth that were put back, by the kind of object.",
}, []string{"kind"})

// NoteRepair has a repair recorded in the app's next status.
func (w *Writer) NoteRepair(app *berthv1.AppService, repair berthv1.Repair) {
	w.repairs.add(app, repair)
}

func (w *Writer) noteChanges(app *berthv1.AppService, c *child.Child, written child.Object) {
	fields := drift.Fields(c.Live, written)
	if child.IsClaim(written) {
		// A disk grows when it can, which may be long after the spec asked.
		fields = slices.DeleteFunc(fields, func(path string) bool { return strings.HasPrefix(path, "spec.") })
	}
	if len(fields) > 0 {
		w.repairs.add(app, drift.Repair(c.Kind, c.Name, fields))
	}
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
	for _, kind := range child.AllKinds {
		repairsMade.WithLabelValues(kind.Name())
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
