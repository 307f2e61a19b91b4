package plan

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
)

// runCanary fits a finished plan to its canary. It comes last, so that a canary begins only once preDeploy and the dependencies allow new pods.
func (p *planner) runCanary(plan *Plan, desired []child.Object) {
	c := plan.Canary
	if last := p.app.Status.Canary; c.isNew && plan.Hold != None {
		triesAgain := last != nil && last.Change == c.Status.Change && last.State == berthv1.CanaryFailed
		if c.isNew, c.Status = false, nil; triesAgain {
			c.Status, c.Restart, c.Config = last.DeepCopy(), last.Restart, last.Config // The restart still counts once the hold ends.
		}
	}
	if plan.Hold == Paused || plan.Hold == Blocked || c.Status == nil && len(c.Leftovers) == 0 {
		return
	}
	switch {
	case c.Status == nil && plan.Hold == Waiting:
		plan.Steps = append(plan.Steps, p.unweighLiveRoutes(plan)...)
	case c.Status != nil && (plan.Hold == Waiting || c.isOnTrial() || c.Status.State == berthv1.CanaryFailed):
		p.holdStablePods(plan)
	}
	keys := p.canaryKeys(desired)
	plan.Unwanted = slices.DeleteFunc(plan.Unwanted, func(object child.Object) bool { return slices.Contains(keys, child.KeyOf(object)) })
	switch {
	case len(c.Leftovers) > 0:
		p.withdraw(plan)
	case c.serves() && c.isOnTrial():
		p.runStep(plan, desired)
	}
}

// holdStablePods has the plan write all but the stable pods and the jobs, which keep their image until the canary has passed.
func (p *planner) holdStablePods(plan *Plan) {
	c := plan.Canary
	restamps := c.Status.Restart != c.Restart || c.Status.Config != c.Config
	runsPods := func(step Step) bool {
		return child.Is[*appsv1.Deployment](step.Desired) || child.Is[*batchv1.CronJob](step.Desired)
	}
	steps, unwanted := p.write(*plan)
	plan.Hold, plan.Steps = Waiting, slices.DeleteFunc(steps, runsPods)
	for _, step := range slices.DeleteFunc(p.maintain(*plan), func(step Step) bool { return !runsPods(step) }) {
		// A CronJob that someone has deleted would come back with the new image.
		if step.Live != nil {
			plan.Steps = append(plan.Steps, step)
		}
	}
	// The stable Deployment needs its files even while it has no pods to show that.
	plan.Unwanted = slices.DeleteFunc(unwanted, child.Is[*corev1.ConfigMap])
	if restamps {
		p.restamp(plan)
	}
	p.steerRestamped(ChildOf[*appsv1.Deployment](*plan))
}

func (p *planner) runStep(plan *Plan, desired []child.Object) {
	c := plan.Canary
	var objects []child.Object
	objects, c.Obstacle = p.canaryObjects(c, child.First[*appsv1.Deployment](desired), desired)
	for _, object := range objects {
		// The record of an earlier canary's object would make this one pass for a repair.
		live, last := p.seen.Live(object), berthv1.Child{}
		if live != nil {
			last = p.seen.LastWrite(object)
		}
		made := child.New(p.app, object, live, last)
		// A step or an autoscaler changes the count with no change of the spec, and that is no repair.
		made.Settings = berthv1.Hash([]any{made.Settings, c.Status.Pods})
		if plan.Children, plan.Steps = append(plan.Children, made), append(plan.Steps, Step{Write, made}); child.Is[*appsv1.Deployment](object) {
			c.Deployment = made
		}
	}
}

// withdraw removes the leftovers once no traffic depends on them. Pods that share the stable
// Service lose their traffic as they stop, and serve on meanwhile, as in any rollout.
func (p *planner) withdraw(plan *Plan) {
	// No other write that fails may keep traffic on a bad canary.
	isRoute := func(step Step) bool { return child.Is[*gatewayv1.HTTPRoute](step.Live) && step.Action == Write }
	others := slices.DeleteFunc(slices.Clone(plan.Steps), isRoute)
	plan.Steps = append(slices.DeleteFunc(plan.Steps, func(step Step) bool { return !isRoute(step) }), others...)

	leftovers, stop := plan.Canary.Leftovers, p.app.Status.CanaryStopTime
	if !slices.ContainsFunc(leftovers, child.Is[*corev1.Service]) {
		for _, live := range leftovers {
			plan.Steps = slices.Insert(plan.Steps, 0, Step{Delete, &child.Child{Key: child.KeyOf(live), Live: live}})
		}
	} else if stop != nil && !p.seen.Time.Before(stop.Time) {
		plan.Unwanted = append(plan.Unwanted, leftovers...)
	}
}

// unweighLiveRoutes takes the traffic from a canary while the spec's own routes are held back.
func (p *planner) unweighLiveRoutes(plan *Plan) (steps []Step) {
	for key, object := range p.seen.Objects {
		live := child.As[*gatewayv1.HTTPRoute](object)
		if live == nil || !child.Owns(p.app, live) || !render.IsWeighted(live) {
			continue
		}
		i := slices.IndexFunc(plan.Children, func(c *child.Child) bool { return c.Key == key })
		if i < 0 {
			steps = append(steps, Step{Delete, &child.Child{Key: key, Live: live}}) // Its host has left the spec.
			continue
		}
		route := child.Clone(child.As[*gatewayv1.HTTPRoute](plan.Children[i].Desired))
		route.Spec = live.Spec
		render.Weigh(route, nil, 0)
		plan.Children[i] = child.New(p.app, route, live, plan.Children[i].Last)
		steps = append(steps, Step{Write, plan.Children[i]})
	}
	return steps
}
