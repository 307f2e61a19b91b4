package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func TestANewLeaderDoesNotPutAnEarlierSpecBack(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	lag := s.lagBehind("appservices")
	standby := s.launchReconciler()
	standby.Await("(?i)attempting to acquire leader lease")
	lag.hold()
	s.patch("web", `{"image": "nginx:1.28"}`)
	s.ready("web")
	before := s.deployment("web").Generation

	s.reconciler.Stop()
	standby.Await("connected to the server\"")
	s.settle()
	require.Equal(t, before, s.deployment("web").Generation)
	s.reach("web", "READY")
}

func TestACacheThatCatchesUpDoesNotPutAnEarlierSpecBack(t *testing.T) {
	s := newServer(t)
	lag := s.lagBehind("appservices")
	s.startReconciler()
	s.kubectlApply(plainResource + "  rollout: {minReadySeconds: 0}\n")
	awaitReady := func(generation int64) {
		until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) {
			require.Equal(c, generation, app.Status.ObservedGeneration)
			require.Equal(c, berthv1.Ready, app.Status.State)
		})
	}
	awaitReady(1)
	s.settle()
	watches := lag.hold()
	require.Len(t, watches, 1)
	for _, tag := range []string{"1.28", "1.29"} {
		s.kubectl("patch", "appservice", "web", "--type=merge", "-p", `{"spec": {"image": "nginx:`+tag+`"}}`)
	}
	// The repair's status meets a conflict, and so the operator reads the latest spec past its cache.
	s.kubectl("delete", "service", "web")
	awaitReady(3)
	before := s.deployment("web").Generation

	watches[0].turns <- struct{}{}
	s.settle()
	require.Equal(t, before, s.deployment("web").Generation)
}

func TestARolloutWaitsWhileItsPodsCannotBeWatched(t *testing.T) {
	s := newServer(t)
	lag := s.lagBehind("pods")
	s.startReconciler()
	s.deploy("web", webSpec)
	undo := s.holdOperator(lag)
	s.patch("web", `{"image": "nginx:1.28"}`)
	s.settle()
	require.Equal(t, "nginx:1.27", image(s.deployment("web")))

	undo()
	s.ready("web")
}
