package queue

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// passTimeout cancels a pass. One that runs for twice as long is not waiting for anything, and will never end.
const passTimeout = time.Minute

// passes holds when each pass that is under way began, in all of the process's queues.
var passes sync.Map

type passKey struct {
	queue *Queue
	app   reconcile.Request
}

var _ = promauto.With(metrics.Registry).NewGaugeFunc(prometheus.GaugeOpts{
	Name: "berth_longest_pass_seconds", Help: "How long the oldest pass that is under way has been running.",
}, func() float64 { return longestPass().Seconds() })

func longestPass() (longest time.Duration) {
	for _, value := range passes.Range {
		if began, ok := value.(time.Time); ok {
			longest = max(longest, time.Since(began))
		}
	}
	return longest
}

// Stuck reports whether a worker is lost. Only a restart of the process brings it back.
func Stuck() bool { return longestPass() > 2*passTimeout }
