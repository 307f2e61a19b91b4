package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

const gradual = `"rollout": {"canary": {"steps": [{"percent": 10, "manual": true}, {"percent": 50}]}}`

// reportCanary has the cluster say where the canary of web is, and waits until that is stored.
func (a *api) reportCanary(r reconciler, id string, state pb.CanaryStatus_State, step int32, problems ...*pb.Problem) {
	a.t.Helper()
	app := a.get(web).App(a.t)
	status := &pb.AppServiceStatus{
		State: pb.AppServiceStatus_PROGRESSING, ObservedGeneration: new(app.GetGeneration()), Problems: problems,
		Canary: &pb.CanaryStatus{Id: id, State: state, Step: step, Steps: 2, TargetPercent: 10},
	}
	if state == pb.CanaryStatus_FAILED {
		status.State = pb.AppServiceStatus_FAILED
	}
	r.send(app, &pb.AppReport{News: &pb.AppReport_Status{Status: status}})
	testkit.Eventually(a.t, func(c *assert.CollectT) {
		stored := a.get(web).App(a.t).GetStatus()
		require.Equal(c, []any{app.GetGeneration(), status.GetCanary().String()}, []any{stored.GetObservedGeneration(), stored.GetCanary().String()})
	})
}

func (a *api) requireRefused(response testkit.Response, reason, words string) {
	a.t.Helper()
	require.Contains(a.t, response.Body, `"`+reason+`"`)
	require.Contains(a.t, response.Body, words)
}

func TestAnOrderReachesOnlyTheCanaryAndTheStepThatItsCallerSaw(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	a.deploy(r, web, `{"image": "v1", `+gradual+`}`)
	a.requireRefused(a.post(web+":advance", ""), "WRONG_STATE", "none is under way")
	a.patch(web, `{"spec": {"image": "v2"}}`).App(t)
	a.requireRefused(a.post(web+":abort", ""), "WRONG_STATE", "not yet reported")

	a.reportCanary(r, "a", pb.CanaryStatus_WAITING, 1)
	a.requireRefused(a.post(web+":advance", `{"step": 2}`), "WRONG_STATE", "it is at step 1")
	a.post(web+":advance", `{"all": true, "validateOnly": true}`).App(t)
	advanced := a.post(web+":advance", "").App(t)
	testkit.EqualProto(t, &pb.CanaryOrder{Id: "a", PassedSteps: 1}, advanced.GetCanary().GetOrder())
	require.EqualValues(t, 2, advanced.GetGeneration(), "whoever waits for the deploy goes on waiting")
	require.Equal(t, advanced.GetEtag(), a.post(web+":advance", "").App(t).GetEtag(), "a second click skips no step")

	a.reportCanary(r, "a", pb.CanaryStatus_RUNNING, 2)
	aborted := a.post(web+":abort", "").App(t)
	a.requireRefused(a.post(web+":advance", ""), "WRONG_STATE", "aborted")
	a.reportCanary(r, "a", pb.CanaryStatus_FAILED, 2, &pb.Problem{Reason: "CANARY_FAILED"})
	require.Equal(t, aborted.GetEtag(), a.post(web+":abort", "").App(t).GetEtag())

	a.patch(web, `{"spec": {"image": "v3"}}`).App(t)
	a.reportCanary(r, "b", pb.CanaryStatus_RUNNING, 1)
	testkit.EqualProto(t, &pb.CanaryOrder{Id: "b", PassedSteps: 2}, a.post(web+":advance", `{"all": true}`).App(t).GetCanary().GetOrder())
	a.reportCanary(r, "b", pb.CanaryStatus_PROMOTING, 1)
	a.requireRefused(a.post(web+":abort", ""), "WRONG_STATE", "only a rollback")

	var kinds []string
	for _, event := range a.events(web, "") {
		kinds = append(kinds, event.GetType().String())
	}
	require.ElementsMatch(t, []string{
		"CREATED", "ROLLOUT_SUCCEEDED", "UPDATED", "CANARY_WAITING", "CANARY_ADVANCED", "CANARY_PROGRESSED", "CANARY_ABORTED", "ROLLOUT_FAILED",
		"UPDATED", "CANARY_PROGRESSED", "CANARY_ADVANCED", "CANARY_PROGRESSED",
	}, kinds)
}

func TestAnAbortThatComesTooLateRollsBack(t *testing.T) {
	t.Parallel()
	for name, late := range map[string]*pb.AppServiceStatus{
		"while the stable pods are replaced": {State: pb.AppServiceStatus_PROGRESSING, Canary: &pb.CanaryStatus{Id: "a", State: pb.CanaryStatus_PROMOTING}},
		"after the rollout":                  {State: pb.AppServiceStatus_READY, ReadyGeneration: new(int32(2))},
		"after the rollout has failed":       {State: pb.AppServiceStatus_FAILED, Problems: []*pb.Problem{crash}},
	} {
		t.Run(name, func(t *testing.T) {
			a := serve(t, "")
			r := a.connect()
			a.deploy(r, web, `{"image": "v1", `+gradual+`}`)
			a.patch(web, `{"spec": {"image": "v2"}}`).App(t)
			a.reportCanary(r, "a", pb.CanaryStatus_RUNNING, 2)
			aborted := a.post(web+":abort", "").App(t)
			late.ObservedGeneration = new(int32(2))
			r.send(aborted, &pb.AppReport{News: &pb.AppReport_Status{Status: late}})

			app := a.awaitImage(web, "v1")
			require.True(t, app.GetRollback().GetAutomatic())
			require.True(t, app.GetCanary().GetSkip())
			require.Contains(t, app.GetRollback().String(), "CANARY_FAILED")

			// The cluster goes on naming the aborted generation as the last that was ready.
			app = a.patch(web, `{"spec": {"image": "v3"}}`).App(t)
			r.send(app, &pb.AppReport{News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{
				State: pb.AppServiceStatus_PROGRESSING, ObservedGeneration: new(int32(4)), ReadyGeneration: late.ReadyGeneration,
			}}})
			a.settle(r, app, pb.AppServiceStatus_READY)
			var revision pb.Revision
			a.get(web+"/revisions/2").Into(t, &revision)
			require.Equal(t, pb.Revision_FAILED, revision.GetOutcome())
			var waited pb.WaitAppServiceResponse
			a.get(web+":wait?generation=2").Into(t, &waited)
			require.Equal(t, pb.WaitAppServiceResponse_FAILED, waited.GetOutcome())
		})
	}
}

func TestAFixThatFollowsAnAbortStays(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	a.deploy(r, web, `{"image": "v1", `+gradual+`}`)
	a.patch(web, `{"spec": {"image": "v2"}}`).App(t)
	a.reportCanary(r, "a", pb.CanaryStatus_RUNNING, 2)
	a.post(web+":abort", "").App(t)
	a.settle(r, a.patch(web, `{"spec": {"image": "v3"}}`).App(t), pb.AppServiceStatus_READY)
	a.awaitRollbacks(r)
	require.Equal(t, "v3", a.get(web).App(t).GetSpec().GetImage())
}

func TestAnAppTakesUpTheDefaultCanaryWhenItIsDeployed(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	setDefault := func(percent string) {
		a.patch("/v1/environments/dev", `{"policy": {"canary": {"steps": [{"percent": `+percent+`}]}}}`).Into(t, new(pb.Environment))
	}
	percentOf := func(response testkit.Response) int32 {
		return response.App(t).GetCanary().GetDefaults().GetSteps()[0].GetPercent()
	}
	a.deploy(r, web, `{"image": "v1"}`)
	setDefault("10")
	require.Nil(t, a.post(web+":scale", `{"replicas": 3}`).App(t).GetCanary())
	require.EqualValues(t, 10, percentOf(a.patch(web, `{"spec": {"image": "v2"}}`)))

	setDefault("20")
	a.reportCanary(r, "a", pb.CanaryStatus_RUNNING, 1)
	require.EqualValues(t, 10, percentOf(a.post(web+":restart", "")), "a canary under way is not disturbed")
	a.reportCanary(r, "a", pb.CanaryStatus_FAILED, 1, &pb.Problem{Reason: "CANARY_FAILED"})
	require.EqualValues(t, 20, percentOf(a.post(web+":restart", "")), "one that is tried again gets the corrected policy")

	require.True(t, a.post(web+":rollback", "").App(t).GetCanary().GetSkip())
	require.True(t, a.post(web+":restart", "").App(t).GetCanary().GetSkip(), "the cluster may not have seen the rollback yet")
	require.False(t, a.patch(web, `{"spec": {"image": "v3"}}`).App(t).GetCanary().GetSkip())
	require.Nil(t, a.put(apps+"/db", `{"spec": {"image": "db", "storage": [{"name": "data", "size": "1Gi"}]}}`).GetCanary())
}

func TestACanaryThatCouldNotWorkIsRefused(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	checks := func(fields string) string {
		return `"rollout": {"canary": {"steps": [{"percent": 10}], "checks": [{"name": "a", ` + fields + `}]}}`
	}
	for spec, field := range map[string]string{
		gradual + `, "storage": [{"name": "data", "size": "1Gi"}]`:                    "spec.rollout.canary",
		`"rollout": {"strategy": "Recreate", "canary": {"steps": [{"percent": 10}]}}`: "spec.rollout.canary",
		`"rollout": {"canary": {}}`:                                                   "spec.rollout.canary.steps",
		`"rollout": {"canary": {"steps": [{}]}}`:                                      "spec.rollout.canary.steps[0].percent",
		`"rollout": {"canary": {"steps": [{"percent": 50}, {"percent": 10}]}}`:        "spec.rollout.canary.steps[1].percent",
		checks(`"query": "up"`):                                                       "spec.rollout.canary.checks[0].max",
		checks(`"query": "up", "max": "NaN"`):                                         "spec.rollout.canary.checks[0].max",
		checks(`"query": "up", "min": 2, "max": 1`):                                   "spec.rollout.canary.checks[0].min",
		checks(`"query": "up - $namespace", "max": 1`):                                "spec.rollout.canary.checks[0].query",
		checks(`"query": "up", "max": 1}, {"name": "a", "query": "up", "max": 1`):     "spec.rollout.canary.checks[1].name",
	} {
		a.requireRefused(a.call(http.MethodPut, web, `{"spec": {"image": "v1", `+spec+`}}`), "INVALID_FIELD", `"`+field+`"`)
	}
	a.requireRefused(a.patch("/v1/environments/dev", `{"policy": {"canary": {"checks": [{"name": "a", "query": "up"}]}}}`), "INVALID_FIELD", "policy.canary.checks[0].max")
}

func TestAFreezeAndApprovalsStopOnlyTheOrdersThatGoRoundThem(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	r := a.connect()
	a.deploy(r, web, `{"image": "v1", `+gradual+`}`)
	a.patch(web, `{"spec": {"image": "v2"}}`).App(t)
	a.patch("/v1/environments/dev", `{"policy": {"requiredApprovals": 1}}`).Into(t, new(pb.Environment))
	deployer := a.as(a.issue(`{"role": "deployer", "environment": "dev"}`).GetSecret())

	a.reportCanary(r, "a", pb.CanaryStatus_RUNNING, 1)
	a.requireRefused(deployer.post(web+":advance", ""), "PERMISSION_DENIED", "approvals")
	a.reportCanary(r, "a", pb.CanaryStatus_WAITING, 1)
	a.requireRefused(deployer.post(web+":advance", `{"all": true}`), "PERMISSION_DENIED", "approvals")
	deployer.post(web+":advance", "").App(t)

	a.reportCanary(r, "a", pb.CanaryStatus_WAITING, 2)
	a.post("/v1/environments/dev:freeze", "").Into(t, new(pb.Environment))
	a.requireRefused(deployer.post(web+":advance", ""), "POLICY_VIOLATION", "frozen")
	a.post(web+":advance", `{"breakGlass": true, "message": "the fix", "validateOnly": true}`).App(t)
	require.True(t, deployer.post(web+":abort", "").App(t).GetCanary().GetOrder().GetAbort())
}
