package queue

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// routineShare is how often a routine check goes ahead of changes: one turn in so
// many. Retries are routine, and a busy cluster must not put them off for ever.
const routineShare = 8

// order holds the apps that are due. The work queue around it sees to it that none
// is here twice, or while a worker has it.
type order struct {
	// share is the most workers that one namespace may have.
	share int
	depth prometheus.Gauge

	mu              sync.Mutex
	urgent, routine lane
	// marked are the apps whose next pass is urgent.
	marked sets.Set[reconcile.Request]
	// working counts the passes under way, by namespace.
	working map[string]int
	turn    int
}

func newOrder(share int, depth prometheus.Gauge) *order {
	return &order{
		share: share, depth: depth, urgent: newLane(), routine: newLane(),
		marked: sets.New[reconcile.Request](), working: map[string]int{},
	}
}

func (o *order) markUrgent(app reconcile.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.marked.Insert(app)
}

// Push takes an app that has become due.
func (o *order) Push(app reconcile.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.depth.Inc()
	if o.marked.Has(app) {
		o.urgent.push(app)
	} else {
		o.routine.push(app)
	}
}

// Touch hears that an app which is already here was added again.
func (o *order) Touch(app reconcile.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.marked.Has(app) && o.routine.remove(app) {
		o.urgent.push(app)
	}
}

// Len leaves out the namespaces that have their share, so that free workers wait.
// None needs waking for them: the worker that ends a pass there comes back for more.
func (o *order) Len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	available := o.urgent.len() + o.routine.len()
	for namespace := range o.working {
		if !o.hasRoom(namespace) {
			available -= o.urgent.lenOf(namespace) + o.routine.lenOf(namespace)
		}
	}
	return available
}

// Pop is called only after Len has found something.
func (o *order) Pop() reconcile.Request {
	o.mu.Lock()
	defer o.mu.Unlock()
	first, second := &o.urgent, &o.routine
	if o.turn++; o.turn%routineShare == 0 {
		first, second = second, first
	}
	app, ok := first.pop(o.hasRoom)
	if !ok {
		app, _ = second.pop(o.hasRoom)
	}
	o.marked.Delete(app)
	o.working[app.Namespace]++
	o.depth.Dec()
	return app
}

func (o *order) hasRoom(namespace string) bool { return o.working[namespace] < o.share }

func (o *order) release(namespace string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.working[namespace]--; o.working[namespace] == 0 {
		delete(o.working, namespace)
	}
}
