package workload

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// assess works out the app's status from what the pass has seen.
func (p *pass) assess(ctx context.Context) {
	if !p.isObserved() || p.status.ObservedTime == nil {
		p.status.ObservedTime = new(metav1.Now())
	}
	deployment := liveChild[*appsv1.Deployment](p)
	rolledOut := p.converged && isRolledOut(deployment)
	p.followRollout(ctx, deployment)
	slices.SortStableFunc(p.findings, fatalFirst)
	p.status.Selector = labels.FormatLabels(selector(p.app))
	p.status.Jobs = jobStatuses(p.app, p.running.jobs)
	// A pass that stopped before it read the objects knows nothing new of them.
	if c := childOf[*appsv1.Deployment](p); c != nil {
		p.status.Replicas = countReplicas(as[*appsv1.Deployment](c.desired), deployment, p.running.replicaSets)
		p.status.Addresses = p.addresses()
	}

	p.trackReadiness(rolledOut)
	state := p.state(rolledOut)
	var problems []berthv1.Problem
	for _, finding := range p.findings {
		problems = append(problems, finding.Problem)
	}
	p.status.ObservedGeneration = p.app.Generation
	p.status.Declare(state, problems)
}

func (p *pass) addresses() (addresses []string) {
	if liveChild[*networkingv1.Ingress](p) != nil || liveChild[*gatewayv1.HTTPRoute](p) != nil {
		addresses = routeAddresses(p.app)
	}
	if service := liveChild[*corev1.Service](p); service != nil {
		addresses = append(addresses, serviceAddresses(service)...)
	}
	return addresses
}

// isRolledOut is the test of kubectl rollout status, made exact: no pod of an
// older template is left, and none beyond the number asked for.
func isRolledOut(deployment *appsv1.Deployment) bool {
	want, status := ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status
	return status.ObservedGeneration >= deployment.Generation &&
		status.UpdatedReplicas == want && status.Replicas == want && status.AvailableReplicas == want
}

// trackReadiness keeps which generation was ready, and with how many pods.
func (p *pass) trackReadiness(rolledOut bool) {
	spec := p.app.Spec
	spec.Control = berthv1.Control{}
	generation, hash := p.app.AppGeneration(), spec.Hash()
	switch {
	case rolledOut:
		p.status.ReadyGeneration, p.status.ReadyHash = generation, hash
	case p.status.IntentUID != p.app.IntentUID(), p.status.ReadyGeneration >= generation && p.status.ReadyHash != hash:
		// What was ready belongs to a history that the store no longer has.
		p.status.ReadyGeneration, p.status.ReadyHash = 0, ""
	}
	p.status.IntentUID = p.app.IntentUID()
	counts := p.status.Replicas
	if p.status.ReadyGeneration == generation {
		p.status.FullStrength = min(max(p.status.FullStrength, counts.Available), counts.Desired)
	} else {
		p.status.FullStrength = 0
	}
}

func (p *pass) state(rolledOut bool) berthv1.State {
	switch {
	case rolledOut:
		return berthv1.Ready
	case p.status.Replicas.Available < p.status.FullStrength:
		return berthv1.Degraded
	case slices.ContainsFunc(p.findings, func(f finding) bool { return f.fatal }):
		return berthv1.Failed
	default:
		return berthv1.Progressing
	}
}

func countReplicas(desired, deployment *appsv1.Deployment, replicaSets []appsv1.ReplicaSet) berthv1.ReplicaCounts {
	counts := berthv1.ReplicaCounts{Desired: *desired.Spec.Replicas}
	if deployment != nil {
		status := deployment.Status
		counts.Ready, counts.Available, counts.Current = status.ReadyReplicas, status.AvailableReplicas, status.Replicas
		counts.Updated = updatedPods(deployment, replicaSets)
	}
	return counts
}

// declareFailed is for a pass that cannot go on to look at the app's objects.
func (p *pass) declareFailed(problem berthv1.Problem) {
	p.status.ObservedGeneration = p.app.Generation
	p.status.Declare(berthv1.Failed, []berthv1.Problem{problem})
}

var handEdited = berthv1.Problem{
	Reason:  berthv1.ReasonHandEdited,
	Message: "This AppService mirrors an app in Berth's API and was edited by hand, so its objects are left as they are.",
	Hint:    "Make the change through the API. The edit is undone when the reconciler reaches the server.",
}
