package queue

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func newQueue(t *testing.T) *Queue {
	q := New(t.Name(), 4)
	t.Cleanup(q.ShutDown)
	return q
}

func add(q *Queue, priority int, apps string) {
	for app := range strings.FieldsSeq(apps) {
		var request reconcile.Request
		request.Namespace, request.Name, _ = strings.Cut(app, "/")
		q.AddAt(priority, request)
	}
}

func drain(q *Queue) string {
	var apps []string
	for q.Len() > 0 {
		app, _, _ := q.GetWithPriority()
		apps = append(apps, app.String())
		q.Done(app)
	}
	return strings.Join(apps, " ")
}

func valueOf(t *testing.T, gauge prometheus.Gauge) float64 {
	var sample dto.Metric
	require.NoError(t, gauge.Write(&sample))
	return sample.GetGauge().GetValue()
}

func TestNamespacesTakeTurnsAndAnAppWaitsOnce(t *testing.T) {
	q := newQueue(t)
	before := valueOf(t, q.order.depth)
	add(q, Urgent, "a/1 a/2 a/1 a/3 a/4 b/1 c/1 b/2 b/1")
	require.Equal(t, before+7, valueOf(t, q.order.depth))
	require.Equal(t, "a/1 b/1 c/1 a/2 b/2 a/3 a/4", drain(q))
	require.Equal(t, before, valueOf(t, q.order.depth))
}

func TestAChangeGoesAheadOfRoutineChecks(t *testing.T) {
	q := newQueue(t)
	add(q, Routine, "a/1 a/2 a/3 b/1")
	add(q, Urgent, "a/3 b/1 a/4")
	add(q, Routine, "a/4")
	require.Equal(t, "a/3 b/1 a/4 a/1 a/2", drain(q))
}

func TestAChangeDuringAPassBringsAnotherAndNeverTwoAtOnce(t *testing.T) {
	q := newQueue(t)
	add(q, Routine, "a/1 a/2")
	app, _, _ := q.GetWithPriority()
	add(q, Urgent, "a/1 a/1")
	require.Equal(t, 1, q.Len())
	q.Done(app)
	require.Equal(t, "a/1 a/2", drain(q))
}

func TestChangesDoNotStarveRetries(t *testing.T) {
	q := newQueue(t)
	add(q, Routine, "a/retry")
	for i := range 100 {
		add(q, Urgent, fmt.Sprint("a/", i))
	}
	require.Contains(t, strings.Fields(drain(q))[:routineShare], "a/retry")
}

func TestANamespaceWhosePassesHangLeavesWorkersForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t)
		hang, started := make(chan struct{}), make(chan string, 10)
		for range q.workers {
			go func() {
				for app, _, over := q.GetWithPriority(); !over; app, _, over = q.GetWithPriority() {
					if started <- app.Namespace; app.Namespace == "stuck" {
						<-hang
					}
					q.Done(app)
				}
			}()
		}
		add(q, Urgent, "stuck/1 stuck/2 stuck/3 stuck/4 stuck/5")
		synctest.Wait()
		add(q, Routine, "other/1")
		synctest.Wait()
		require.Len(t, started, 3)
		require.Equal(t, []string{"stuck", "stuck", "other"}, []string{<-started, <-started, <-started})

		close(hang)
		synctest.Wait()
		require.Len(t, started, 3)
	})
}

func TestAShutdownLeavesTheBacklog(t *testing.T) {
	q := newQueue(t)
	add(q, Urgent, "a/1")
	q.ShutDown()
	_, _, over := q.GetWithPriority()
	require.True(t, over)
}

func TestAHeldQueueWaitsUntilItIsLetGoOrShutDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, start := newQueue(t), time.Now()
		q.HoldWhile(func() bool { return time.Since(start) != time.Minute })
		add(q, Routine, "a/routine")
		add(q, Urgent, "a/changed")
		require.Equal(t, "a/changed a/routine", drain(q))
		require.Equal(t, time.Minute, time.Since(start))

		time.Sleep(time.Second)
		add(q, Urgent, "a/late")
		time.AfterFunc(time.Second, q.ShutDown)
		_, _, shutdown := q.GetWithPriority()
		require.True(t, shutdown)
	})
}
