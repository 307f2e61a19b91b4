package node

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/test/harness/metrics"
	"berth.dev/berth/test/node/internal/traffic"
)

// small keeps the guest's work down. A Gateway's weights are exact even with one pod on each side.
const small = "replicas: 1"

// canarySteps has both steps wait, so that a case can act at each however slow its node is.
var canarySteps = fmt.Sprintf(`rollout: {minReadySeconds: 2, canary: {
    steps: [{percent: 10, manual: true}, {percent: 50, manual: true}],
    checks: [{name: errors, query: %q, max: 0.01, warmUpSeconds: 10, intervalSeconds: 3}]}}`, metrics.ErrorRate)

// routedApp creates an app behind the Gateway, and returns the way to it.
func (t *trial) routedApp(rollout string) (*app, way) {
	require.NotEmpty(t, t.gateway.flag, "this case needs a Gateway; set NODE_GATEWAY, or choose other cases with ONLY")
	web := t.newApp("", t.gateway.flag)
	host := web.environment + ".test"
	web.create(t.image(first), small, "routes: [{host: "+host+"}]", rollout)
	return web, way{t.gateway.kind, traffic.Target{Address: t.gateway.address, Host: host}}
}

// canaries deploys a bad image and then a good one. It calls interrupt at each step of both.
func canaries(t *trial, interrupt func()) {
	require.NotEmpty(t, t.prometheus, "this case needs a Prometheus; set NODE_HOST and NODE_ROUTED, or choose other cases with ONLY")
	web, gateway := t.routedApp(canarySteps)
	web.reportedAs("-500").badCanary(gateway, interrupt)
	web.reportedAs("-good").goodCanary(gateway, interrupt)
}

// reportedAs returns the same app, with rows of its own in the report.
func (a *app) reportedAs(suffix string) *app {
	named := *a.trial
	named.name += suffix
	return &app{trial: &named, environment: a.environment}
}

func (a *app) untilCanary(state pb.CanaryStatus_State, step int32) *pb.CanaryStatus {
	a.Helper()
	found := a.until(fmt.Sprintf("%s at step %d", state, step), func(app *pb.AppService) bool {
		canary := app.GetStatus().GetCanary()
		return canary.GetState() == state && canary.GetStep() == step || app.GetStatus().GetState() == pb.AppServiceStatus_FAILED
	})
	require.Equal(a, state, found.GetStatus().GetCanary().GetState(), "%v", found.GetStatus())
	return found.GetStatus().GetCanary()
}

func (a *app) badCanary(gateway way, interrupt func()) {
	image := a.image(metrics.Failing)
	var ended outcome
	effect := a.observe(func() {
		a.berth(a, "deploy", a.path(), "--image", image, "--no-wait")
		a.until("giving the canary traffic", func(app *pb.AppService) bool {
			return app.GetStatus().GetCanary().GetPercent() > 0 || app.GetStatus().GetState() == pb.AppServiceStatus_FAILED
		})
		interrupt()
		ended = a.try("", "wait", a.path())
		a.until("back on the stable pod", func(app *pb.AppService) bool {
			return app.GetStatus().GetCanary().GetPercent()+app.GetStatus().GetCanary().GetReadyPods() == 0
		})
	}, gateway)
	a.Log(ended)
	require.Equal(a, exitRolloutFailed, ended.code)
	require.Contains(a, ended.String(), reason.CanaryFailed+": Check errors is 1, above its max")
	require.Equal(a, service{before: 1, fewest: 1, left: 0, joined: 1}, effect.service, "the one new pod is the canary")
	if tally, sent := effect.requests[gateway.through]; sent {
		a.logCost("a canary", tally)
		require.Equal(a, map[string]int{"500 Internal Server Error": tally.Failed}, tally.Causes)
		require.LessOrEqual(a, tally.Failed, tally.Sent*13/100)
		require.Empty(a, effect.requests["Service"].Causes, "callers inside the cluster met the canary")
	}
	a.awaitNoStoppingPod()
}

func (a *app) goodCanary(gateway way, interrupt func()) {
	const program = "v1"
	image := a.image(program)
	effect := a.observe(func() {
		a.berth(a, "deploy", a.path(), "--image", image, "--no-wait")
		require.EqualValues(a, 10, a.untilCanary(pb.CanaryStatus_WAITING, 1).GetPercent())
		interrupt()
		a.requireTenth(gateway, program)
		a.berth(a, "canary", "advance", a.path(), "--step", "1", "--no-wait")

		canary := a.untilCanary(pb.CanaryStatus_WAITING, 2)
		require.Equal(a, []any{int32(50), "GOOD"}, []any{canary.GetPercent(), canary.GetChecks()[0].GetResult()})
		interrupt()
		a.berth(a, "canary", "advance", a.path(), "--step", "2", "--no-wait")

		a.until("past its steps", func(app *pb.AppService) bool {
			return app.GetStatus().GetCanary().GetState() != pb.CanaryStatus_WAITING
		})
		interrupt()
		a.berth(a, "wait", a.path())
		a.awaitNoStoppingPod()
	}, gateway)
	require.Equal(a, service{before: 1, fewest: 1, left: 1, joined: 2}, effect.service)
	effect.requireNoFailure(a, first, program)
}

// requireTenth requires that a program answers between 7% and 13% of 2,000 requests.
func (a *app) requireTenth(gateway way, program string) {
	if a.users == nil {
		return
	}
	answer, err := a.users.order(a.ctx, http.MethodPost, "burst", gateway.Target)
	require.NoError(a, err)
	var tally traffic.Tally
	require.NoError(a, json.Unmarshal(answer, &tally))
	a.Logf("at a step of 10%%, the canary answered %d of %d requests", tally.Answers[program], tally.Sent)
	require.Equal(a, 2000, tally.Sent)
	require.Empty(a, tally.Causes)
	require.InDelta(a, 200, tally.Answers[program], 60)
}

// rollingFailure shows what the same bad image does with no canary.
func rollingFailure(t *trial) {
	web, gateway := t.routedApp("rollout: {minReadySeconds: 2}")
	image := t.image(metrics.Failing)
	effect := web.observe(func() {
		web.deploy(image)
		web.awaitNoStoppingPod()
	}, gateway)
	require.Equal(t, 1, effect.left, "nothing stops it")
	if tally, sent := effect.requests[gateway.through]; sent {
		web.logCost("a rolling update, which ends READY and goes on failing", tally)
		_, err := web.users.order(web.ctx, http.MethodGet, "once", gateway.Target)
		require.ErrorContains(t, err, "500 Internal Server Error")
	}
}

func (a *app) logCost(under string, tally traffic.Tally) {
	a.Logf("an image that answers 500 cost %d of %d requests (%.1f%%) under %s", tally.Failed, tally.Sent, 100*float64(tally.Failed)/float64(tally.Sent), under)
}
