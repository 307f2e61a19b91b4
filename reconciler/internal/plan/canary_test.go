package plan_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

type spec = berthv1.AppServiceSpec

// places are all that a canary of twoSteps goes through.
var places = []string{"STARTING 1", "RUNNING 1", "STARTING 2", "RUNNING 2", "WAITING 2", "PROMOTING", "FINISHING"}

// interruptions each strike a rollout from app:1 to app:2, and follow it to its end.
var interruptions = map[string]func(t *testing.T, c *canaryWorld, onTrial bool){
	"a newer deploy": func(t *testing.T, c *canaryWorld, _ bool) {
		before := c.app.Status.Canary.ID
		c.deploy("app:3").until("RUNNING 1")
		require.NotEqual(t, before, c.app.Status.Canary.ID)
		require.Len(t, c.second.pods, 1)
		require.NotContains(t, c.until("WAITING 2").image(), "app:3")
		c.until("READY").requireOnly("app:3")
	},
	"a scale": func(t *testing.T, c *canaryWorld, onTrial bool) {
		requireUndisturbed(t, c, func(s *spec) { s.Replicas = new(int32(6)) })
		if onTrial {
			require.Len(t, c.until("WAITING 2").wait(10).pods, 6)
			require.Equal(t, []any{"app:1", int32(50)}, []any{c.image(), c.app.Status.Canary.Percent})
		}
		require.Len(t, c.until("READY").pods, 6)
		c.requireOnly("app:2")
	},
	"a scale to 0 and back": func(t *testing.T, c *canaryWorld, onTrial bool) {
		step := c.app.Status.Canary.Step
		c.edit(func(s *spec) { s.Replicas = new(int32(0)) }).wait(20).after(time.Hour)
		require.Empty(t, append(c.pods, c.second.pods...))
		if onTrial {
			c.requireStatus("PROGRESSING")
			require.Equal(t, []any{"app:1", step}, []any{c.image(), c.app.Status.Canary.Step})
		}
		c.app.Spec.Replicas = new(int32(1))
		c.edit(func(*spec) {}).tick().until("READY").requireOnly("app:2")
	},
	"a pause": func(t *testing.T, c *canaryWorld, _ bool) {
		content, step := c.content(), c.app.Status.Canary.Step
		c.edit(func(s *spec) { s.Control.Paused = true }).wait(30).after(24 * time.Hour)
		require.Equal(t, content, c.content())
		require.Equal(t, step, c.app.Status.Canary.Step)
		c.edit(func(s *spec) { s.Control.Paused = false }).until("READY").requireOnly("app:2")
	},
	"a restart": func(t *testing.T, c *canaryWorld, onTrial bool) {
		requireRestamp(t, c, onTrial, "now", func(s *spec) { s.Control.RestartStamp = "now" })
	},
	"a secret rotation": func(t *testing.T, c *canaryWorld, onTrial bool) {
		requireRestamp(t, c, onTrial, version("b"), func(s *spec) { s.Control.Secrets["db"] = version("b") })
	},
	"a rollback": func(t *testing.T, c *canaryWorld, onTrial bool) {
		pods := c.podNames()
		c.edit(func(s *spec) { s.Image, s.Control.Canary.Skip, s.Control.PinnedDigest = "app:1", true, digest("0") })
		require.Zero(t, c.weight(), "the traffic goes back at once")
		c.until("READY").requireOnly("app:1")
		require.NotContains(t, strings.Join(c.tried, " "), "app:1", "a rollback has no steps")
		require.True(t, !onTrial || slices.Equal(pods, c.podNames()), "going back took new pods")
	},
	"an abort": func(t *testing.T, c *canaryWorld, onTrial bool) {
		pods := c.podNames()
		if c.order(0, true); !onTrial {
			c.until("READY").requireOnly("app:2")
			return
		}
		c.wait(10).requireStatus("FAILED", "CANARY_FAILED")
		c.requireOnly("app:1")
		require.Equal(t, pods, c.podNames())
	},
	"a delete of the canary": func(t *testing.T, c *canaryWorld, onTrial bool) {
		maps.DeleteFunc(c.seen.Objects, func(key child.Key, _ child.Object) bool { return key.Name == "web-canary" })
		c.weights = nil
		require.Zero(t, c.tick().weight(), "no route may lead to what is gone")
		require.True(t, !onTrial || c.until("WAITING 2").wait(10).app.Status.Canary.Percent == 50)
		c.until("READY").requireOnly("app:2")
	},
	// The app's own delete needs no plan. It removes what the app owns, so all of a canary must be that.
	"a delete of the app": func(t *testing.T, c *canaryWorld, _ bool) {
		for _, object := range c.tick().seen.Objects {
			require.True(t, child.Owns(c.app, object) && object.GetLabels()[berthv1.LabelApp] == "web", child.KeyOf(object))
		}
	},
	"a crash after every write": func(_ *testing.T, c *canaryWorld, _ bool) {
		c.forgetful = true
		c.until("READY").requireOnly("app:2")
	},
	"a long outage of the reconciler": func(_ *testing.T, c *canaryWorld, _ bool) {
		c.seen.Time = c.seen.Time.Add(time.Hour)
		c.until("READY").requireOnly("app:2")
	},
	"a lost status": func(t *testing.T, c *canaryWorld, onTrial bool) {
		c.app.Status = berthv1.AppServiceStatus{}
		require.True(t, !onTrial || c.tick().place() == "STARTING 1" && c.until("WAITING 2").image() == "app:1", "no step is skipped")
		c.until("READY").requireOnly("app:2")
	},
}

func requireUndisturbed(t *testing.T, c *canaryWorld, change func(*spec)) {
	before, weight := c.app.Status.Canary.DeepCopy(), c.weight()
	after := c.edit(change).app.Status.Canary
	require.Equal(t, before.ID, after.ID)
	require.GreaterOrEqual(t, after.Step, before.Step)
	if before.State == berthv1.CanaryRunning || before.State == berthv1.CanaryWaiting {
		require.Equal(t, []any{before.State, before.StepEndTime, weight}, []any{after.State, after.StepEndTime, c.weight()})
	}
}

// requireRestamp requires that a change reaches every pod, while each keeps its image.
func requireRestamp(t *testing.T, c *canaryWorld, onTrial bool, stamp string, change func(*spec)) {
	requireStamped := func() {
		for _, pod := range append(slices.Clone(c.pods), c.second.pods...) {
			require.Contains(t, fmt.Sprint(pod.Annotations, pod.Spec.Containers[0].EnvFrom[0].SecretRef.Name), stamp)
		}
	}
	if requireUndisturbed(t, c, change); onTrial {
		require.Equal(t, "app:1", c.until("WAITING 2").wait(12).image())
		requireStamped()
	}
	c.until("READY").requireOnly("app:2")
	requireStamped()
}

func TestEveryStepOfACanaryMeetsEveryInterruption(t *testing.T) {
	for _, weighted := range []bool{true, false} {
		for _, place := range places {
			for name, strike := range interruptions {
				t.Run(fmt.Sprintf("%s at %s, weighted %t", name, place, weighted), func(t *testing.T) {
					c := newCanaryWorld(t, weighted, twoSteps).deploy("app:2").until(place)
					strike(t, c, c.app.Status.Canary.State.IsOnTrial())
				})
			}
		}
	}
}

func TestACanaryGoesThroughItsStepsBeforeAStablePodChanges(t *testing.T) {
	for weighted, want := range map[bool][]string{true: {"10% on 1", "50% on 2"}, false: {"20% on 1", "50% on 4"}} {
		c := newCanaryWorld(t, weighted, twoSteps, `jobs: [{name: report, schedule: "@daily"}]`)
		pods := c.podNames()
		var shares, story []string
		for c.deploy("app:2"); c.place() != "READY"; c.tick() {
			if s := c.app.Status.Canary; !slices.Contains(story, c.place()) {
				if story = append(story, c.place()); s.State == berthv1.CanaryRunning {
					shares = append(shares, fmt.Sprintf("%d%% on %d", s.Percent, s.ReadyPods))
				}
			}
			if c.place() == "WAITING 2" {
				c.answer = snapshot.Answer{}
				c.after(72*time.Hour).after(time.Hour).requireStatus("PROGRESSING", "CANARY_UNCHECKED")
				require.Equal(t, pods, c.podNames())
				require.Equal(t, "app:1", live[*batchv1.CronJob](c.world).Spec.JobTemplate.Spec.Template.Spec.Containers[0].Image)
				c.tags["app:2"] = digest("b")
				c.order(2, false)
			}
		}
		require.Equal(t, places, story)
		require.Equal(t, want, shares)
		require.Equal(t, "app:2@"+digest("0"), c.wait(5).image(), "the bytes that were tried, although the tag has moved")
		c.requireStatus("READY")
		c.edit(func(s *spec) { s.Control.Secrets["db"] = version("b") }).until("READY")
		require.Equal(t, "app:2@"+digest("0"), c.wait(5).image(), "a secret's new value changes no bytes")
		require.Equal(t, version("b"), c.pods[0].Spec.Containers[0].EnvFrom[0].SecretRef.Name)
		require.Equal(t, "app:2", c.edit(func(s *spec) { s.Control.RestartStamp = "now" }).until("READY").image())
	}
}

func TestWhatACheckSaysDecidesTheStep(t *testing.T) {
	values := func(all ...float64) snapshot.Answer { return snapshot.Answer{Values: all} }
	down := snapshot.Answer{Error: "connection refused"}
	for _, row := range []struct {
		check   string
		answers []snapshot.Answer
		// soon is the place after a few samples, and why what the failure says by the deadline.
		soon, why string
	}{
		{`max: 0.01`, []snapshot.Answer{values(0.01)}, "WAITING 1", ""},
		{`max: 0.01`, []snapshot.Answer{values(1), values(1), values(0)}, "WAITING 1", ""},
		{`max: 0.01`, []snapshot.Answer{values(0, 0.5, math.NaN())}, "FAILED", "is 0.5, above its max of 0.01. Bad samples in a row: 3"},
		{`max: 0.01`, []snapshot.Answer{values(math.Inf(1))}, "FAILED", "above its max"},
		{`max: 0.01`, []snapshot.Answer{values(1), values(), down}, "FAILED", "in a row: 3"},
		{`min: 0.99, failureLimit: 1`, []snapshot.Answer{values(1, 0.9)}, "FAILED", "is 0.9, below its min of 0.99. Bad samples in a row: 1"},
		{`max: 0.01`, []snapshot.Answer{values(), values(math.NaN())}, "RUNNING 1", "has no data"},
		{`max: 0.01, onNoData: Pass`, []snapshot.Answer{values()}, "WAITING 1", ""},
		{`max: 0.01, onNoData: Pass`, []snapshot.Answer{down}, "RUNNING 1", "connection refused"},
		{`max: 0.01, onNoData: Pass`, []snapshot.Answer{{Error: "parse error", Rejected: true}}, "FAILED", "is rejected: parse error"},
	} {
		c := newCanaryWorld(t, true, `steps: [{percent: 10, manual: true}], checks: [{name: errors, query: q, warmUpSeconds: 5, intervalSeconds: 1, `+row.check+`}]`)
		pods := c.deploy("app:2").until("RUNNING 1").podNames()
		c.answer = values(1)
		require.Empty(t, c.wait(5).app.Status.Canary.Checks[0].Samples, "it is warming up")
		for i := range 40 {
			c.answer = row.answers[i%len(row.answers)]
			c.tick()
		}
		require.Equal(t, row.soon, c.place(), "%+v", row)
		require.LessOrEqual(t, len(c.app.Status.Canary.Checks[0].Samples), 30)
		if c.after(11 * time.Minute); row.why != "" {
			c.wait(10).requireStatus("FAILED", "CANARY_FAILED")
			require.Contains(t, c.app.Status.Problems[0].Message, row.why)
			c.requireOnly("app:1")
		}
		require.Equal(t, row.why != "", c.place() == "FAILED", "%+v", row)
		require.Equal(t, pods, c.podNames())
	}
}

func TestACanaryThatCannotServeIsTakenBack(t *testing.T) {
	for name, row := range map[string]struct {
		harm func(*canaryWorld)
		why  string
		also []string
	}{
		"one crash": {func(c *canaryWorld) {
			status := &c.deploy("app:2").until("RUNNING 1").second.pods[0].Status.ContainerStatuses[0]
			status.RestartCount, status.LastTerminationState.Terminated = 1, &corev1.ContainerStateTerminated{ExitCode: 1}
		}, "fail with CRASH_LOOP", []string{"CRASH_LOOP"}},
		"one crash of a native sidecar": {func(c *canaryWorld) {
			proxy := berthv1.ExtraContainer{Name: "proxy", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}
			c.edit(func(s *spec) { s.InitContainers = append(s.InitContainers, proxy) })
			c.until("RUNNING 1").second.pods[0].Status.InitContainerStatuses = []corev1.ContainerStatus{{
				Name: "proxy", RestartCount: 1, LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}},
			}}
		}, "fail with CRASH_LOOP", []string{"CRASH_LOOP"}},
		"a failed probe": {func(c *canaryWorld) {
			status := &c.deploy("app:2").until("WAITING 2").wait(40).second.pods[0].Status
			status.ContainerStatuses[0].Ready = false
			status.ContainerStatuses[0].State.Running.StartedAt.Time = c.seen.Time.Add(-2 * time.Hour)
			status.Conditions[0].Status = corev1.ConditionFalse
		}, "fail with PROBE_FAILING", []string{"PROBE_FAILING"}},
		"never ready": {func(c *canaryWorld) { c.deploy("app:" + broken).wait(5).after(5 * time.Minute) }, "fail with NOT_LISTENING", []string{"NOT_LISTENING"}},
		"no Prometheus": {func(c *canaryWorld) {
			c.seen.HasPrometheus = false
			c.deploy("app:2")
		}, "no --prometheus-url", nil},
		"its name is taken": {func(c *canaryWorld) {
			c.seen.Objects[child.Key{Kind: "Service", Name: "web-canary"}] = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web-canary"}}
			c.deploy("app:2").wait(10)
			require.Contains(t, c.seen.Objects, child.Key{Kind: "Service", Name: "web-canary"})
			delete(c.seen.Objects, child.Key{Kind: "Service", Name: "web-canary"})
		}, "Service web-canary, which is taken", nil},
		"a Gateway that falls silent": {func(c *canaryWorld) {
			c.silent = true
			c.deploy("app:2").wait(20).after(11 * time.Minute)
			require.NotNil(t, c.wait(20).canary(), "it gets more time to follow")
			c.silent = false
		}, "the Gateway has not accepted", nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCanaryWorld(t, true, twoSteps)
			pods := c.podNames()
			row.harm(c)
			c.wait(10).requireStatus(append([]string{"FAILED", "CANARY_FAILED"}, row.also...)...)
			require.Contains(t, c.app.Status.Problems[0].Message, row.why)
			c.requireOnly("app:1")
			require.Equal(t, pods, c.podNames())
		})
	}
}

func TestOnlyAChangeOfPodsThatServeHasSteps(t *testing.T) {
	for name, row := range map[string]struct {
		change func(*spec)
		steps  bool
	}{
		"a variable":      {func(s *spec) { s.Env = []corev1.EnvVar{{Name: "A"}} }, true},
		"another digest":  {func(s *spec) { s.Control.PinnedDigest = digest("b") }, true},
		"a drain time":    {func(s *spec) { s.Rollout.DrainSeconds = new(int32(9)) }, true},
		"the same digest": {func(s *spec) { s.Control.PinnedDigest = digest("0") }, false},
		"a restart":       {func(s *spec) { s.Control.RestartStamp = "now" }, false},
		"a secret":        {func(s *spec) { s.Control.Secrets["db"] = version("b") }, false},
		"a route":         {func(s *spec) { s.Routes[0].Path = "/a" }, false},
		"the steps":       {func(s *spec) { s.Rollout.Canary.Steps[0].Percent = 5 }, false},
		"a rollback":      {func(s *spec) { s.Image, s.Control.Canary.Skip = "app:0", true }, false},
		"turned off":      {func(s *spec) { s.Image, s.Rollout.Canary.Enabled = "app:2", new(false) }, false},
		"with no pods":    {func(s *spec) { s.Image, s.Replicas = "app:2", new(int32(0)) }, false},
		"the default":     {func(s *spec) { s.Image, s.Control.Canary.Defaults, s.Rollout = "app:2", s.Rollout.Canary, nil }, true},
	} {
		c := newCanaryWorld(t, true, twoSteps).edit(row.change)
		require.Equal(t, row.steps, c.app.Status.Canary != nil, name)
		c.until("READY")
	}
}

func TestAFailedCanaryReachesTheStablePodsByNoOtherWay(t *testing.T) {
	for _, aborted := range []bool{false, true} {
		c := newCanaryWorld(t, true, twoSteps).deploy("app:2").until("RUNNING 1")
		c.answer.Values[0] = 1
		c.order(0, aborted).until("FAILED")
		for _, change := range []func(*spec){
			func(s *spec) { s.Replicas = new(int32(5)) },
			func(s *spec) { s.Routes[0].Path = "/a" },
			func(s *spec) { s.Control.Secrets["db"] = version("b") },
		} {
			c.edit(change).wait(15).requireStatus("FAILED", "CANARY_FAILED")
			c.requireOnly("app:1")
		}
		require.Equal(t, version("b"), c.pods[0].Spec.Containers[0].EnvFrom[0].SecretRef.Name)

		back, pods := c.app.DeepCopy().Spec, c.podNames()
		back.Image, back.Control.Canary.Skip, back.Control.PinnedDigest = "app:1", true, digest("0")
		if aborted {
			c.edit(func(s *spec) { *s = back }).until("READY")
			require.Equal(t, pods, c.podNames(), "going back needs no new pod, even after a rotation")
			c.deploy("app:2").until("RUNNING 1").order(0, true)
			pods = c.podNames()
		}
		c.edit(func(s *spec) { s.Control.RestartStamp = "now" })
		require.Equal(t, aborted, c.place() == "FAILED", "a restart tries again, unless someone has said no")
		c.wait(30).requireOnly("app:1")
		require.NotContains(t, c.podNames(), pods[0])
	}
}

func TestTheBytesThatACanaryHoldsBackDoNotComeByTheirTag(t *testing.T) {
	for name, change := range map[string]func(*spec){
		"a restart":  func(s *spec) { s.Control.RestartStamp = "now" },
		"a rotation": func(s *spec) { s.Control.Secrets["db"] = version("b") },
	} {
		c := newCanaryWorld(t, true, twoSteps)
		c.tags["app:1"] = digest("b")
		c.edit(func(s *spec) { s.Control.PinnedDigest = digest("b") }).until("RUNNING 1").order(0, true).until("FAILED")
		before := c.podNames()
		c.edit(change).wait(30).requireStatus("FAILED", "CANARY_FAILED")
		require.NotContains(t, c.podNames(), before[0], name)
		for _, pod := range c.pods {
			require.Contains(t, pod.Status.ContainerStatuses[0].ImageID, digest("0"), name)
		}
	}
}

func TestAMigrationRunsOnceBeforeTheFirstStep(t *testing.T) {
	c := newCanaryWorld(t, true, twoSteps, `preDeploy: {args: [migrate]}`)
	c.deploy("app:2").begin()
	c.wait(20).requireStatus("PROGRESSING", "PRE_DEPLOY_RUNNING")
	c.requireOnly("app:1")
	c.end(0)
	c.until("RUNNING 1").edit(func(s *spec) { s.Control.RestartStamp = "now" }).until("WAITING 2")

	c.deploy("app:3").begin()
	c.wait(10).requireOnly("app:1") // The older canary does not outlive the schema that it was made for.
	c.end(0)
	c.until("READY").requireOnly("app:3")
	require.EqualValues(t, 3, c.app.Status.PreDeploy.Runs)
}

func TestAnAutoscalerOnlyGrowsWhileACanaryRelievesItsPods(t *testing.T) {
	for _, weighted := range []bool{true, false} {
		c := newCanaryWorld(t, weighted, twoSteps)
		c.edit(func(s *spec) { s.Replicas, s.Autoscaling = nil, &berthv1.Autoscaling{MaxReplicas: 20} })
		autoscaler := func() *autoscalingv2.HorizontalPodAutoscaler {
			return live[*autoscalingv2.HorizontalPodAutoscaler](c.world)
		}
		c.seen.Autoscalers = []autoscalingv2.HorizontalPodAutoscaler{*autoscaler()}
		c.deploy("app:2").until("WAITING 2")
		require.Equal(t, autoscalingv2.DisabledPolicySelect, *autoscaler().Spec.Behavior.ScaleDown.SelectPolicy)
		live[*appsv1.Deployment](c.world).Spec.Replicas = new(int32(8))
		require.Len(t, c.wait(10).pods, 8)
		require.Len(t, c.second.pods, 4, "it grows from 2 behind a Gateway, and stays at 4 where the autoscaler counts its load")
		c.until("READY")
		require.Nil(t, autoscaler().Spec.Behavior)
	}
}

func TestACanaryOnAnotherPortNeedsAGateway(t *testing.T) {
	move := func(s *spec) { s.Ports[0].Number = 8080 }
	c := newCanaryWorld(t, true, twoSteps).edit(move).until("WAITING 2")
	require.EqualValues(t, 50, c.weight())
	require.Equal(t, []int32{80, 80, 80, 80}, c.reach("web", 8080))
	require.Equal(t, []int32{8080, 8080, 8080, 8080}, c.until("READY").reach("web", 8080))

	c = newCanaryWorld(t, false, twoSteps).edit(move).until("FAILED")
	require.Contains(t, c.app.Status.Problems[0].Message, "another port")
	require.Equal(t, []int32{80, 80, 80, 80}, c.routed()["a.example.com/"])
}

func TestTheStablePodsKeepTheirFilesAndTheirSelectorToThemselves(t *testing.T) {
	c := newCanaryWorld(t, true, twoSteps, `selector: {app: shop}, podLabels: {team: a}, files: [{path: /a, content: old}]`)
	files := c.pods[0].Labels[render.LabelFiles]
	c.edit(func(s *spec) { s.Files[0].Content = "new" }).until("RUNNING 1")
	labels := c.second.pods[0].Labels
	require.Equal(t, []string{"", "a", "web"}, []string{labels["app"], labels["team"], labels[berthv1.LabelCanaryOf]})
	require.Contains(t, c.seen.Objects, child.Key{Kind: "ConfigMap", Name: labels[render.LabelFiles]})
	c.edit(func(s *spec) { s.Replicas = new(int32(0)) }).wait(10)
	require.Contains(t, c.seen.Objects, child.Key{Kind: "ConfigMap", Name: files})
}
