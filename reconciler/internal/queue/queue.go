// Package queue decides which app a controller looks at next. An app waits in the
// queue once however often it is added, namespaces take turns, and changes go
// ahead of routine checks.
package queue

import (
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// The two priorities. controller-runtime's handlers choose Routine for the list at
// start-up and for a resync, and so does a requeue that does not say otherwise.
const (
	Urgent  = 0
	Routine = handler.LowPriority
)

// holdInterval is how often a worker that is held asks whether it may go on.
const holdInterval = 100 * time.Millisecond

var depth = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "berth_queue_depth", Help: "Apps that are due for a pass and wait for a worker.",
}, []string{"queue"})

// Queue is client-go's work queue in a fair order.
type Queue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	name    string
	workers int
	order   *order
	isHeld  func() bool
}

// controller-runtime drops the priorities of a queue that is anything less.
var _ priorityqueue.PriorityQueue[reconcile.Request] = (*Queue)(nil)

// New returns a queue for so many workers. One namespace gets at most half of
// them, so that an admission webhook that hangs there holds up no other.
func New(name string, workers int) *Queue {
	order := newOrder(workers/2, depth.WithLabelValues(name))
	due := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[reconcile.Request]{Name: name, Queue: order})
	delayed := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[reconcile.Request]{Name: name, Queue: due})
	limited := workqueue.NewTypedRateLimitingQueueWithConfig(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request](),
		workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{DelayingQueue: delayed})
	return &Queue{TypedRateLimitingInterface: limited, name: name, workers: workers, order: order, isHeld: func() bool { return false }}
}

// HoldWhile keeps the workers waiting whenever a condition is true, and the apps in their order. It is called before the workers start.
func (q *Queue) HoldWhile(isHeld func() bool) { q.isHeld = isHeld }

// Options are those of a controller that works off this queue.
func (q *Queue) Options(log logr.Logger) controller.Options {
	log = log.WithValues("controller", q.name)
	return controller.Options{
		MaxConcurrentReconciles: q.workers,
		ReconciliationTimeout:   passTimeout,
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			return q
		},
		LogConstructor: func(request *reconcile.Request) logr.Logger {
			if request == nil {
				return log
			}
			return log.WithValues("app", request.String())
		},
	}
}

// Add queues an app that has changed.
func (q *Queue) Add(app reconcile.Request) { q.AddAt(Urgent, app) }

// AddAt queues an app with a priority.
func (q *Queue) AddAt(priority int, app reconcile.Request) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, app)
}

// AddWithOpts implements [priorityqueue.PriorityQueue].
func (q *Queue) AddWithOpts(options priorityqueue.AddOpts, apps ...reconcile.Request) {
	for _, app := range apps {
		if ptr.Deref(options.Priority, Urgent) >= Urgent {
			q.order.markUrgent(app)
		}
		if options.RateLimited {
			q.AddRateLimited(app)
		} else {
			q.AddAfter(app, options.After)
		}
	}
}

// GetWithPriority implements [priorityqueue.PriorityQueue]. Unlike Get, it leaves
// the backlog at a shutdown, since the next leader will see to it.
func (q *Queue) GetWithPriority() (app reconcile.Request, requeueAt int, shutdown bool) {
	for app, _ = q.Get(); !q.ShuttingDown(); time.Sleep(holdInterval) {
		if !q.isHeld() {
			passes.Store(passKey{q, app}, time.Now())
			return app, Routine, false
		}
	}
	return app, Routine, true
}

// Done ends a pass.
func (q *Queue) Done(app reconcile.Request) {
	passes.Delete(passKey{q, app})
	q.order.release(app.Namespace)
	q.TypedRateLimitingInterface.Done(app)
}
