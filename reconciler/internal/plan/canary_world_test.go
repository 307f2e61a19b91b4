package plan_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/canary"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// twoSteps has a timed step and a manual one, and a check.
const twoSteps = `steps: [{percent: 10, pauseSeconds: 10}, {percent: 50, pauseSeconds: 5, manual: true}],
	checks: [{name: errors, query: q, max: 0.01, warmUpSeconds: 2, intervalSeconds: 1}]`

// canaryWorld is a world with a second Deployment, a Prometheus, and a Gateway that is slow to follow its routes.
type canaryWorld struct {
	*world
	// second has the canary's ReplicaSets and pods.
	second *world
	// answer is what Prometheus says to every check.
	answer snapshot.Answer
	// weights are those of the route in the last few seconds, any of which the Gateway may still use.
	weights []int32
	// strength is how many stable pods there must be from now on.
	strength int
	// silent says that the Gateway has stopped accepting routes.
	silent bool
	// forgetful has each pass run twice, and loses the status of the first, as a crash after its writes would.
	forgetful bool
	// tried are the images that have had traffic in a canary.
	tried []string
}

// newCanaryWorld returns a world whose app is ready on app:1, with four pods.
func newCanaryWorld(t *testing.T, weighted bool, settings string, more ...string) *canaryWorld {
	routing := `{}`
	if weighted {
		routing = `{gateway: {name: public}}`
	}
	w := newWorld(t, strings.Join(append([]string{
		`image: "app:1", replicas: 4, ports: [{containerPort: 80}], routes: [{host: a.example.com}]`,
		`envFrom: [{secretRef: {name: db, optional: true}}], rollout: {canary: {` + settings + `}}`,
		`control: {routing: ` + routing + `, secrets: {db: ` + version("a") + `}}`,
	}, more...), ", "))
	w.seen.HasPrometheus, w.seen.PreDeploys = true, new(snapshot.PreDeploys)
	c := &canaryWorld{world: w, second: &world{t: t, app: w.app, tags: w.tags, made: 1000}, answer: snapshot.Answer{Values: []float64{0}}}
	if w.beside = c.observe; w.app.Spec.PreDeploy != nil {
		w.pass().begin().end(0)
	}
	w.settle().requireStatus("READY")
	return c
}

// version names a copy of the secret db.
func version(letter string) string { return "berth.db." + strings.Repeat(letter, 12) }

func (c *canaryWorld) canary() *appsv1.Deployment {
	return child.As[*appsv1.Deployment](c.seen.Objects[child.Key{Kind: "Deployment", Name: "web-canary"}])
}

func (c *canaryWorld) observe() {
	if c.canary() == nil {
		c.second.sets, c.second.pods = nil, nil
	}
	c.seen.Workloads[snapshot.Canary] = snapshot.Workload{Deployment: c.canary(), ReplicaSets: c.second.sets, Pods: c.second.pods}
	if route := live[*gatewayv1.HTTPRoute](c.world); route != nil && !c.silent {
		accepted := metav1.Condition{Type: "Accepted", Status: metav1.ConditionTrue, ObservedGeneration: route.Generation}
		route.Status.Parents = []gatewayv1.RouteParentStatus{{ParentRef: route.Spec.ParentRefs[0], Conditions: []metav1.Condition{accepted}}}
	}
	c.seen.Answers = map[string]snapshot.Answer{}
	for _, check := range canary.Due(c.app, c.seen.Time) {
		c.seen.Answers[check.Name] = c.answer
	}
}

// edit changes the spec as one write would.
func (c *canaryWorld) edit(change func(*berthv1.AppServiceSpec)) *canaryWorld {
	c.app.Spec = *c.app.Spec.DeepCopy()
	change(&c.app.Spec)
	c.app.Generation++
	return c.tick()
}

func (c *canaryWorld) deploy(image string) *canaryWorld {
	return c.edit(func(s *berthv1.AppServiceSpec) {
		s.Image, s.Control.Canary.Skip, s.Control.PinnedDigest = image, false, ""
	})
}

func (c *canaryWorld) order(passed int32, abort bool) *canaryWorld {
	return c.edit(func(s *berthv1.AppServiceSpec) {
		s.Control.Canary.Order = berthv1.CanaryOrder{ID: c.app.Status.Canary.ID, PassedSteps: passed, Abort: abort}
	})
}

// tick lets a second go by, in which each Deployment takes a step. It requires that no request could have been lost.
func (c *canaryWorld) tick() *canaryWorld {
	c.t.Helper()
	if d := c.canary(); d != nil {
		c.second.seen.Time = c.seen.Time
		c.second.roll(d)
	}
	c.roll(live[*appsv1.Deployment](c.world))
	if stored := c.app.Status.DeepCopy(); c.forgetful {
		c.pass().app.Status = *stored
	}
	c.after(time.Second)
	// A reconciler knows only what the custom resource holds.
	data, err := json.Marshal(c.app.Status)
	require.NoError(c.t, err)
	c.app.Status = berthv1.AppServiceStatus{}
	require.NoError(c.t, json.Unmarshal(data, &c.app.Status))
	c.requireSafety()
	return c
}

func (c *canaryWorld) requireSafety() {
	c.t.Helper()
	stable := live[*appsv1.Deployment](c.world)
	if *stable.Spec.Replicas == 0 {
		c.weights, c.strength = nil, 0
		return
	}
	require.GreaterOrEqual(c.t, len(c.pods), c.strength, "the stable pods have shrunk")
	c.strength = min(len(c.pods), int(*stable.Spec.Replicas))
	if c.weights = append(c.weights[max(0, len(c.weights)-4):], c.weight()); slices.Max(c.weights) > 0 {
		require.NotEmpty(c.t, c.selected("web-canary", c.second.pods), "the Gateway may still send requests to a canary with no pods")
	}
	if live[*gatewayv1.HTTPRoute](c.world) != nil {
		require.Empty(c.t, c.selected("web", c.second.pods), "the stable Service would upset the weights")
		require.Empty(c.t, c.selected("web-canary", c.pods))
	}
	for _, pod := range append(c.selected("web", c.second.pods), c.selected("web-canary", c.second.pods)[:min(1, c.weight())]...) {
		if image := pod.Spec.Containers[0].Image; !slices.Contains(c.tried, image) {
			c.tried = append(c.tried, image)
		}
	}
}

// selected returns the ready pods, of some, that a Service sends requests to.
func (c *canaryWorld) selected(name string, pods []corev1.Pod) []corev1.Pod {
	service := child.As[*corev1.Service](c.seen.Objects[child.Key{Kind: "Service", Name: name}])
	return slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return service == nil || service.Spec.Selector == nil || snapshot.ReadySince(&pod) == nil || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))
	})
}

// weight returns the percentage that the route gives the canary.
func (c *canaryWorld) weight() int32 {
	route := live[*gatewayv1.HTTPRoute](c.world)
	if route == nil || !render.IsWeighted(route) {
		return 0
	}
	backends := route.Spec.Rules[0].BackendRefs
	require.Equal(c.t, []any{100 - *backends[1].Weight, "web", "web-canary"}, []any{*backends[0].Weight, string(backends[0].Name), string(backends[1].Name)})
	return *backends[1].Weight
}

// place is where the rollout is, such as "RUNNING 1", or the app's state if it has no canary.
func (c *canaryWorld) place() string {
	switch s := c.app.Status.Canary; {
	case s == nil:
		return string(c.app.Status.State)
	case s.State.IsOnTrial():
		return fmt.Sprint(s.State, " ", s.Step)
	default:
		return string(s.State)
	}
}

// until lets time go by up to a place. It advances a canary that waits on the way.
func (c *canaryWorld) until(place string) *canaryWorld {
	c.t.Helper()
	for range 200 {
		switch s := c.app.Status.Canary; {
		case c.place() == place:
			return c
		case s != nil && s.State == berthv1.CanaryWaiting:
			c.order(s.Step, false)
		default:
			c.tick()
		}
	}
	require.FailNow(c.t, "the rollout never came to "+place, "%+v\n%+v", c.app.Status.Canary, c.app.Status.Problems)
	return c
}

func (c *canaryWorld) wait(seconds int) *canaryWorld {
	c.t.Helper()
	for range seconds {
		c.tick()
	}
	return c
}

// requireOnly requires that nothing is left of a canary, and that every pod runs an image.
func (c *canaryWorld) requireOnly(image string) {
	c.t.Helper()
	for key := range maps.Keys(c.seen.Objects) {
		require.NotEqual(c.t, "web-canary", key.Name)
	}
	require.Zero(c.t, c.weight())
	require.NotEmpty(c.t, c.pods)
	for _, pod := range c.pods {
		tag, _, _ := strings.Cut(pod.Spec.Containers[0].Image, "@")
		require.Equal(c.t, image, tag)
	}
}
