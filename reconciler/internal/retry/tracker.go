// Package retry decides what follows a pass that failed: when the app is tried
// again, and whether it has stalled.
package retry

import (
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	retries = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "berth_retries_total", Help: "Passes that failed and are tried again, by the class of their error.",
	}, []string{"queue", "class"})
	stalledApps = stalls{byApp: map[types.NamespacedName]int{}, gauge: promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "berth_stalled_apps", Help: "Apps that the mirror or the workload has failed on ten times in a row.",
	})}
)

// stalls counts an app once, however many controllers it has stalled in.
type stalls struct {
	mu    sync.Mutex
	byApp map[types.NamespacedName]int
	gauge prometheus.Gauge
}

func (s *stalls) add(app types.NamespacedName, controllers int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byApp[app] += controllers; s.byApp[app] == 0 {
		delete(s.byApp, app)
	}
	s.gauge.Set(float64(len(s.byApp)))
}

// Tracker remembers the failures of one controller.
type Tracker struct {
	queue string
	log   *slog.Logger

	mu      sync.Mutex
	streaks map[types.NamespacedName]streak
}

// streak is an app's failures since its last success.
type streak struct {
	// version is the spec that they were about.
	version string
	// class is that of the last one.
	class               Class
	failures, conflicts int
	// due is when the backoff ends.
	due time.Time
}

func (s streak) isStalled() bool { return s.class.canStall() && s.failures >= stallAfter }

// NewTracker returns the tracker of the controller with that queue.
func NewTracker(queue string, log *slog.Logger) *Tracker {
	for _, class := range []Class{Conflict, Transient, Panic, Refused} {
		retries.WithLabelValues(queue, string(class)) // A rate cannot see a series' first increase.
	}
	return &Tracker{queue: queue, log: log.With("controller", queue), streaks: map[types.NamespacedName]streak{}}
}

// Begin starts a pass over one version of an app. A new version has fresh patience;
// an empty one, as when the app could not be read, is taken for the last.
func (t *Tracker) Begin(app types.NamespacedName, version string) *Attempt {
	t.mu.Lock()
	defer t.mu.Unlock()
	past := t.streaks[app]
	if version != "" && version != past.version {
		past = streak{version: version}
	}
	return &Attempt{tracker: t, app: app, past: past}
}

// Forget drops what is known of an app's failures.
func (t *Tracker) Forget(app types.NamespacedName) { t.remember(app, streak{}) }

func (t *Tracker) remember(app types.NamespacedName, s streak) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch was := t.streaks[app].isStalled(); {
	case s.isStalled() && !was:
		stalledApps.add(app, 1)
	case was && !s.isStalled():
		stalledApps.add(app, -1)
	}
	if t.streaks[app] = s; s == (streak{}) {
		delete(t.streaks, app)
	}
}
