package workload

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// finding is a problem, and whether it means that waiting will not help.
type finding struct {
	berthv1.Problem
	fatal bool
}

// note records a problem that may pass.
func (p *pass) note(problem berthv1.Problem) { p.find(finding{Problem: problem}) }

// fail records a problem that waiting will not solve.
func (p *pass) fail(problem berthv1.Problem) { p.find(finding{Problem: problem, fatal: true}) }

func (p *pass) find(f finding) {
	const most = 16 // A status must stay small, whatever the spec.
	if len(p.findings) < most && !slices.Contains(p.findings, f) {
		p.findings = append(p.findings, f)
	}
}

// assess works out the app's status from what the pass has seen.
func (p *pass) assess() {
	if !p.isObserved() || p.status.ObservedTime == nil {
		p.status.ObservedTime = new(metav1.Now())
	}
	deployment := liveChild[*appsv1.Deployment](p)
	rolledOut := p.converged && isRolledOut(deployment)
	if p.converged && !rolledOut {
		p.findings = append(p.findings, diagnose(deployment, p.running, time.Since(p.status.ObservedTime.Time))...)
		p.blameUnboundClaims()
	}
	slices.SortStableFunc(p.findings, fatalFirst)
	p.status.Selector = labels.FormatLabels(selector(p.app))
	p.status.Jobs = jobStatuses(p.app, p.running.jobs)
	// A pass that stopped before it read the objects knows nothing new of them.
	if c := childOf[*appsv1.Deployment](p); c != nil {
		p.status.Replicas = countReplicas(as[*appsv1.Deployment](c.desired), deployment)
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
	// A pull is retried and a crashed container restarted, and neither is a recovery yet.
	stillFailed := p.status.State == berthv1.Failed && p.isObserved() &&
		slices.ContainsFunc(p.findings, func(f finding) bool {
			return slices.ContainsFunc(p.status.Problems, func(known berthv1.Problem) bool { return known.Reason == f.Reason })
		})
	switch {
	case rolledOut:
		return berthv1.Ready
	case p.status.Replicas.Available < p.status.FullStrength:
		return berthv1.Degraded
	case stillFailed, slices.ContainsFunc(p.findings, func(f finding) bool { return f.fatal }):
		return berthv1.Failed
	default:
		return berthv1.Progressing
	}
}

func countReplicas(desired, deployment *appsv1.Deployment) berthv1.ReplicaCounts {
	counts := berthv1.ReplicaCounts{Desired: *desired.Spec.Replicas}
	if deployment != nil {
		status := deployment.Status
		counts.Ready, counts.Available, counts.Current = status.ReadyReplicas, status.AvailableReplicas, status.Replicas
		// Until then, "updated" counts the pods of the template before.
		if status.ObservedGeneration >= deployment.Generation {
			counts.Updated = status.UpdatedReplicas
		}
	}
	return counts
}

func (p *pass) declareHandEdited() {
	p.status.ObservedGeneration = p.app.Generation
	p.status.Declare(berthv1.Failed, []berthv1.Problem{{
		Reason:  berthv1.ReasonHandEdited,
		Message: "This AppService mirrors an app in Berth's API and was edited by hand, so its objects are left as they are.",
		Hint:    "Make the change through the API. The edit is undone when the reconciler reaches the server.",
	}})
}
