package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
)

func (s *stack) lease() coordinationv1.LeaseSpec {
	return read[coordinationv1.Lease](&stack{t: s.t, namespace: s.home()}, "berth-reconciler").Spec
}

func TestALeaderStopsWithNoErrorAndGivesUpItsLease(t *testing.T) {
	s := newStack(t)
	standby := s.launchReconciler()
	standby.Await("(?i)attempting to acquire leader lease")
	standby.Stop()
	require.NotEmpty(t, *s.lease().HolderIdentity)

	s.apply("web", webSpec)
	s.reconciler.Stop()
	require.Empty(t, *s.lease().HolderIdentity)
	require.NotContains(t, s.reconciler.Output()+standby.Output(), `"level":"ERROR"`)
}

func TestALeaderThatIsStillReadingTheClusterStopsAtOnce(t *testing.T) {
	s := newServer(t)
	s.lagBehind("pods").refuse()
	leader := s.launchReconciler()
	leader.Await("(?i)successfully acquired lease")
	leader.Stop()
	require.Empty(t, *s.lease().HolderIdentity)
	require.NotContains(t, leader.Output(), "Starting workers")
	require.NotContains(t, leader.Output(), `"level":"ERROR"`)
}

func TestAFrozenLeaderThatWakesEndsAndTouchesNothing(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	s.requireEvents("Ready") // Nothing can hold back a request that is already on its way.
	frozen := s.reconciler
	require.NoError(t, syscall.Kill(frozen.PID(), syscall.SIGSTOP))
	t.Cleanup(frozen.Kill)
	s.startReconciler()
	s.patch("web", `{"image": "nginx:1.28"}`)
	s.ready("web")
	before, lease := s.settle(), s.lease()

	require.ErrorContains(t, frozen.Signal(syscall.SIGCONT), "exit status 1")
	require.Contains(t, frozen.Output(), "lost the lead")
	require.Equal(t, before, s.writes())
	require.Equal(t, lease.HolderIdentity, s.lease().HolderIdentity)
	require.Equal(t, lease.LeaseTransitions, s.lease().LeaseTransitions)
	require.NotContains(t, s.reconciler.Output(), "not connected to the server")
}
