package queue

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestAPassThatOutlastsItsTimeoutMakesTheProcessUnhealthy(t *testing.T) {
	q := New("stuck", 2)
	defer q.ShutDown()
	q.Add(reconcile.Request{})
	app, _, _ := q.GetWithPriority()
	require.Positive(t, longestPass())
	require.False(t, Stuck())
	passes.Store(passKey{q, app}, time.Now().Add(-3*passTimeout))
	require.True(t, Stuck())
	q.Done(app)
	require.False(t, Stuck())
}
