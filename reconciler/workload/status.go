package workload

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// finding is a problem, and whether it means that waiting will not help.
type finding struct {
	berthv1.Problem
	fatal bool
}

// assess works out the app's status from what the pass has seen.
func (p *pass) assess(ctx context.Context) error {
	deployment := liveChild[*appsv1.Deployment](p)
	rolledOut := p.converged && isRolledOut(deployment)
	if p.converged && !rolledOut {
		findings, err := p.diagnose(ctx, deployment)
		if err != nil {
			return err
		}
		p.findings = append(p.findings, findings...)
	}
	p.status.Selector = labels.FormatLabels(selector(p.app))
	p.status.Replicas = countReplicas(p.app, deployment)
	p.status.Addresses = nil
	if service := liveChild[*corev1.Service](p); service != nil {
		p.status.Addresses = serviceAddresses(service)
	}

	state := p.state(rolledOut, p.trackReadiness(rolledOut))
	var problems []berthv1.Problem
	for _, finding := range p.findings {
		problems = append(problems, finding.Problem)
	}
	p.status.ObservedGeneration = p.app.Generation
	p.status.Declare(state, problems)
	return nil
}

// isRolledOut is the test of kubectl rollout status, made exact: no pod of an
// older template is left, and none beyond the number asked for.
func isRolledOut(deployment *appsv1.Deployment) bool {
	want, status := ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status
	return status.ObservedGeneration >= deployment.Generation &&
		status.UpdatedReplicas == want && status.Replicas == want && status.AvailableReplicas == want
}

// trackReadiness keeps readyGeneration, and says whether it is the present one.
func (p *pass) trackReadiness(rolledOut bool) (wasReady bool) {
	spec := p.app.Spec
	spec.Control = berthv1.Control{}
	generation, hash := p.app.AppGeneration(), berthv1.Hash(spec)
	switch {
	case rolledOut:
		p.status.ReadyGeneration, p.status.ReadyHash = generation, hash
	case p.status.IntentUID != p.app.IntentUID(), p.status.ReadyGeneration >= generation && p.status.ReadyHash != hash:
		// What was ready belongs to a history that the store no longer has.
		p.status.ReadyGeneration, p.status.ReadyHash = 0, ""
	}
	p.status.IntentUID = p.app.IntentUID()
	return p.status.ReadyGeneration == generation
}

func (p *pass) state(rolledOut, wasReady bool) berthv1.State {
	// A pull is retried and a crashed container restarted, and neither is a recovery yet.
	stillFailed := p.status.State == berthv1.Failed && p.status.ObservedGeneration == p.app.Generation &&
		slices.ContainsFunc(p.findings, func(f finding) bool {
			return slices.ContainsFunc(p.status.Problems, func(known berthv1.Problem) bool { return known.Reason == f.Reason })
		})
	switch {
	case rolledOut:
		return berthv1.Ready
	case wasReady && p.status.Replicas.Available < p.status.Replicas.Desired:
		return berthv1.Degraded
	case stillFailed, slices.ContainsFunc(p.findings, func(f finding) bool { return f.fatal }):
		return berthv1.Failed
	default:
		return berthv1.Progressing
	}
}

func countReplicas(app *berthv1.AppService, deployment *appsv1.Deployment) berthv1.ReplicaCounts {
	counts := berthv1.ReplicaCounts{Desired: ptr.Deref(app.Spec.Replicas, defaultReplicas)}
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

// liveChild returns the app's object of one kind, or nil.
func liveChild[T client.Object](p *pass) (none T) {
	for _, c := range p.children {
		if object, ok := c.live.(T); ok && object.GetDeletionTimestamp() == nil {
			return object
		}
	}
	return none
}
