package workload

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

// followRollout says why the Deployment is not rolled out, if it has the spec's
// content. What it remembers is tied to that content and not to a generation, so
// that neither a scale nor a pause gives a failing rollout a fresh start.
func (p *pass) followRollout(ctx context.Context, deployment *appsv1.Deployment) {
	if deployment == nil || isRolledOut(deployment) {
		p.status.Rollout = nil
		return
	}
	c := childOf[*appsv1.Deployment](p)
	content := c.stored()
	if last := p.lastWrite(c); last.Rendered != c.rendered() || last.Stored != content {
		return
	}
	if p.status.Rollout == nil || p.status.Rollout.Hash != content {
		p.status.Rollout = &berthv1.RolloutProgress{Hash: content, StartTime: metav1.Now()}
		if !slices.ContainsFunc(p.app.Status.Children, func(before berthv1.Child) bool { return before.Stored == content }) {
			p.status.Rollout.ProgressTime = new(metav1.Now())
		}
	}
	progress := p.status.Rollout
	progress.ReplicaSet = cmp.Or(currentReplicaSet(deployment, p.running.replicaSets), progress.ReplicaSet)
	findings := diagnoseDeployment(deployment)
	// Only the present template's pods, so that an older one's faults are never blamed on it.
	if i := slices.IndexFunc(p.running.replicaSets, func(set appsv1.ReplicaSet) bool { return set.Name == progress.ReplicaSet }); i >= 0 {
		current := &p.running.replicaSets[i]
		if progress.ProgressTime != nil && current.Status.ReadyReplicas > progress.ReadyPods {
			progress.ProgressTime = new(metav1.Now())
		}
		findings = slices.Concat(
			diagnoseReplicaSet(current), p.diagnosePods(ctx, deployment, current), diagnoseDeadline(deployment, current, progress),
		)
		progress.ReadyPods = current.Status.ReadyReplicas
	}
	progress.Faults = judge(findings, progress.Faults, time.Now())
	p.findings = append(p.findings, findings...)
}

func (p *pass) diagnosePods(ctx context.Context, deployment *appsv1.Deployment, current *appsv1.ReplicaSet) (findings []finding) {
	if !runsTemplate(current, deployment) {
		return nil
	}
	exam := examiner{app: p.app, template: &deployment.Spec.Template.Spec, now: time.Now()}
	var pods []*corev1.Pod
	for i := range p.running.pods {
		if pod := &p.running.pods[i]; metav1.IsControlledBy(pod, current) && pod.DeletionTimestamp == nil {
			pods = append(pods, pod)
			findings = append(findings, exam.diagnosePod(pod)...)
		}
	}
	findings = append(findings, diagnoseEndedPods(current, pods, p.status.Rollout.StartTime.Time)...)
	// Events cost a request, so they are read for one pod of each fault.
	var explained []finding
	for _, f := range summarize(findings) {
		if f.pod == nil {
			explained = append(explained, f)
		} else if better := exam.consult(f, p.podEvents.read(ctx, f.pod)); better != nil {
			explained = append(explained, *better)
		}
	}
	return p.blameUnboundClaims(summarize(explained))
}

// diagnoseDeployment covers a ReplicaSet that is refused, for which Kubernetes keeps no deadline.
func diagnoseDeployment(deployment *appsv1.Deployment) []finding {
	for _, condition := range deployment.Status.Conditions {
		if condition.Reason == "ReplicaSetCreateError" {
			return []finding{{Problem: refusal.Denial(condition.Message), patience: deadlineOf(deployment)}}
		}
	}
	return nil
}

func diagnoseReplicaSet(set *appsv1.ReplicaSet) []finding {
	for _, condition := range set.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue && condition.Reason == "FailedCreate" {
			return []finding{{Problem: refusal.Denial(condition.Message)}}
		}
	}
	return nil
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
