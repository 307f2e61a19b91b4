package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/canary"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Canary is what a plan does about an app's canary.
//
// A plan only carries out what the stored status says, and diagnosis alone moves that on.
// So no write is ever ahead of the status, and a crash between the two loses nothing.
type Canary struct {
	// Status is nil if the spec has no canary to pass.
	Status *berthv1.CanaryStatus
	// Weighted says that routes choose its share of the traffic, and Weight what the plan has them give it.
	Weighted bool
	Weight   int32
	// Deployment is nil unless the plan runs the pods of a step.
	Deployment *child.Child
	// Obstacle, unless nil, is why it cannot be tried at all.
	Obstacle *finding.Finding
	// Leftovers are the objects of a canary that is over. They go once the traffic has left them.
	Leftovers []child.Object
	// Restart and Config are what the status says of those, once the plan has been carried out.
	Restart, Config string

	// isNew says that no stored status has this canary yet.
	isNew bool
}

// isOnTrial reports whether the canary is at one of its steps.
func (c *Canary) isOnTrial() bool { return c.Status != nil && c.Status.State.IsOnTrial() }

// serves reports whether the canary is to have pods and traffic.
func (c *Canary) serves() bool {
	return !c.isNew && (c.isOnTrial() || c.Status != nil && c.Status.State == berthv1.CanaryPromoting)
}

// followCanary finds the canary that the spec must pass. The desired pods do not have their options yet.
func (p *planner) followCanary(desired []child.Object, pods *podChoice) *Canary {
	deployment := child.First[*appsv1.Deployment](desired)
	c := &Canary{Weighted: slices.ContainsFunc(desired, child.Is[*gatewayv1.HTTPRoute]), Restart: p.app.Spec.Control.RestartStamp}
	if settings := canary.SettingsOf(p.app); len(settings.Steps) > 0 && p.seen.Stable().Deployment != nil {
		c.Config = berthv1.Hash([]string{berthv1.Hash(p.app.Spec.Control.Secrets), deployment.Spec.Template.Annotations[render.AnnotationConfig]})
		p.chooseCanary(c, settings, deployment, pods)
	}
	for _, key := range p.canaryKeys(desired) {
		live := p.seen.Objects[key]
		if live != nil && child.Owns(p.app, live) && (!c.serves() || live.GetAnnotations()[render.AnnotationCanary] != c.Status.ID) {
			c.Leftovers = append(c.Leftovers, live)
		}
	}
	switch {
	case pods.exist:
	case c.serves() && c.Status.State == berthv1.CanaryPromoting:
		keepTestedBytes(p.app, c.Status.Digest, deployment, pods)
	default:
		keepTestedBytes(p.app, p.testedDigest(deployment, *pods), deployment, pods)
	}
	return c
}

// canaryKeys names the objects that a canary can have, but for a name that the spec itself uses.
func (p *planner) canaryKeys(desired []child.Object) []child.Key {
	name := render.CanaryName(p.app)
	return slices.DeleteFunc([]child.Key{{Kind: child.Deployments.Name(), Name: name}, {Kind: child.Services.Name(), Name: name}}, func(key child.Key) bool {
		return slices.ContainsFunc(desired, func(object child.Object) bool { return child.KeyOf(object) == key })
	})
}

// chooseCanary goes on with the canary in the status if that tries these pods, and otherwise begins one if they need it.
func (p *planner) chooseCanary(c *Canary, settings berthv1.Canary, deployment *appsv1.Deployment, pods *podChoice) {
	last, pinned := p.app.Status.Canary.DeepCopy(), p.app.Spec.Control.PinnedDigest
	record := p.newRecord(render.Stamps{}.On(deployment), render.PodOptions{})
	change := berthv1.Hash([]string{record.Spec, record.Named, berthv1.Hash(settings), fmt.Sprint(c.Weighted)})
	goesOn := last != nil && last.Change == change && (pinned == "" || pinned == last.PinnedDigest || pinned == last.Digest)
	begin := func() {
		c.Status, c.isNew = canary.Begin(berthv1.Hash([]string{change, fmt.Sprint(p.app.AppGeneration())}), settings), true
		c.Status.Change, c.Status.PinnedDigest, c.Status.Restart, c.Status.Config = change, pinned, c.Restart, c.Config
	}
	switch {
	case goesOn && (last.State == berthv1.CanaryPromoting || last.State == berthv1.CanaryFinishing):
		c.Status = last
	case pods.exist || p.onlyRestamps(deployment, *pods):
	case goesOn && last.State == berthv1.CanaryFailed && last.Restart != c.Restart && !canary.IsAborted(p.app, last):
		// A restart tries again, and the stable pods have yet to get it.
		begin()
		c.Status.Restart, c.Status.Config = last.Restart, last.Config
	case goesOn:
		c.Status = last
	case *deployment.Spec.Replicas > 0 && p.seen.Stable().Deployment.Status.AvailableReplicas > 0:
		// Otherwise there is nothing to protect, and a fix must not wait.
		begin()
	}
}

// keepTestedBytes has the stable pods run what the canary did, even if the tag has moved since.
func keepTestedBytes(app *berthv1.AppService, digest string, desired *appsv1.Deployment, pods *podChoice) {
	var record podRecord
	if digest == "" || pods.Digest != "" || strings.Contains(app.Spec.Image, "@") || json.Unmarshal([]byte(desired.Annotations[child.AnnotationPods]), &record) != nil {
		return
	}
	record.Digest, record.Tested, pods.Digest = digest, true, digest
	metadata.Annotate(desired, child.AnnotationPods, record.String())
}

// shareTraffic gives the desired routes the canary's weight, and keeps the autoscaler from taking the stable pods that it relieves.
func (p *planner) shareTraffic(c *Canary, desired []child.Object) {
	service := child.As[*corev1.Service](p.seen.Objects[child.Key{Kind: child.Services.Name(), Name: render.CanaryName(p.app)}])
	// A Gateway answers with an error for the share of a backend that has no pods.
	if w := p.seen.Workloads[snapshot.Canary]; c.serves() && len(c.Leftovers) == 0 && service != nil && w.Deployment != nil && w.Deployment.Status.ReadyReplicas > 0 {
		c.Weight = c.Status.Weight
	}
	if *child.First[*appsv1.Deployment](desired).Spec.Replicas == 0 {
		c.Weight = 0
	}
	for _, object := range desired {
		switch object := object.(type) {
		case *gatewayv1.HTTPRoute:
			if c.Weight > 0 || render.IsWeighted(object) {
				render.Weigh(object, service, c.Weight)
			}
		case *autoscalingv2.HorizontalPodAutoscaler:
			if c.serves() {
				render.KeepFromShrinking(object)
			}
		}
	}
}

// canaryObjects returns those of the present step, or else says why there can be none.
func (p *planner) canaryObjects(c *Canary, stable *appsv1.Deployment, own []child.Object) ([]child.Object, *finding.Finding) {
	pods := canary.Pods(*stable.Spec.Replicas, c.Status.TargetPercent, c.Weighted)
	// An autoscaler counts the load of pods that share its selector. A canary that burns CPU would raise both counts without end.
	if !c.Weighted && len(p.seen.Autoscalers) > 0 && c.Status.State != berthv1.CanaryStarting {
		pods = min(pods, cmp.Or(c.Status.Pods, pods))
	}
	objects := render.Canary(p.app, c.Status.ID, stable, pods, c.Weighted)
	failed := func(message, hint string) ([]child.Object, *finding.Finding) {
		return nil, new(finding.New(reason.CanaryFailed, "%s", message).WithHint("%s", hint))
	}
	for _, object := range objects {
		if live := p.seen.Live(object); live != nil && !child.Owns(p.app, live) || !slices.Contains(p.canaryKeys(own), child.KeyOf(object)) {
			return failed(fmt.Sprintf("The canary needs the name of %s, which is taken.", child.KeyOf(object)),
				"Have that object removed and restart the app, or set rollout.canary.enabled to false.")
		}
	}
	movesPort := func(set *appsv1.ReplicaSet) bool {
		moves, _ := p.comparePorts(&set.Spec.Template.Spec, &stable.Spec.Template.Spec)
		return len(moves) > 0
	}
	switch {
	case len(c.Status.Checks) > 0 && !p.seen.HasPrometheus:
		return failed("The canary has checks, but this cluster's reconciler has no --prometheus-url.",
			"Ask the cluster's operators to set it, and then restart the app. Or remove the checks.")
	case !c.Weighted && child.First[*corev1.Service](own) != nil && slices.ContainsFunc(p.seen.Stable().Active(), movesPort):
		return failed("The new pods listen on another port, so they cannot share a Service with the stable ones.",
			"Change the port in a deploy with rollout.canary.enabled set to false.")
	}
	c.Status.Pods = pods
	return objects, nil
}
