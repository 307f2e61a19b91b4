package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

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
	}
	progress := p.status.Rollout
	progress.ReplicaSet = cmp.Or(currentReplicaSet(deployment, p.running.replicaSets), progress.ReplicaSet)
	findings := diagnoseDeployment(deployment)
	// Only the present template's pods, so that an older one's faults are never blamed on it.
	if i := slices.IndexFunc(p.running.replicaSets, func(set appsv1.ReplicaSet) bool { return set.Name == progress.ReplicaSet }); i >= 0 {
		current := &p.running.replicaSets[i]
		findings = slices.Concat(
			diagnoseReplicaSet(current), p.diagnosePods(ctx, deployment, current), diagnoseDeadline(deployment, current, progress),
		)
		progress.ReadyPods = current.Status.ReadyReplicas
	}
	progress.Faults = judge(findings, progress.Faults, time.Now())
	p.findings = append(p.findings, findings...)
}

func (p *pass) diagnosePods(ctx context.Context, deployment *appsv1.Deployment, current *appsv1.ReplicaSet) (findings []finding) {
	exam := examiner{app: p.app, template: &deployment.Spec.Template.Spec, now: time.Now()}
	for i := range p.running.pods {
		if pod := &p.running.pods[i]; metav1.IsControlledBy(pod, current) && pod.DeletionTimestamp == nil {
			findings = append(findings, exam.diagnosePod(pod)...)
		}
	}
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

// currentReplicaSet names the ReplicaSet of the present template. It returns ""
// while the Deployment's controller has yet to catch up.
func currentReplicaSet(deployment *appsv1.Deployment, replicaSets []appsv1.ReplicaSet) string {
	// Recreate observes a generation, and moves the revision only once the old pods are gone.
	recreating := deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType &&
		deployment.Status.UpdatedReplicas < deployment.Status.Replicas
	if deployment.Status.ObservedGeneration < deployment.Generation || recreating {
		return ""
	}
	for i := range replicaSets {
		set := &replicaSets[i]
		if metav1.IsControlledBy(set, deployment) && set.Annotations[revisionAnnotation] == deployment.Annotations[revisionAnnotation] {
			return set.Name
		}
	}
	return ""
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

func diagnoseDeadline(deployment *appsv1.Deployment, current *appsv1.ReplicaSet, progress *berthv1.RolloutProgress) []finding {
	// The condition can outlive its rollout, but it names the ReplicaSet that it is about.
	overdue := slices.ContainsFunc(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Reason == "ProgressDeadlineExceeded" && strings.Contains(c.Message, current.Name)
	})
	// Kubernetes takes the pods that a scale adds for progress, ready or not.
	stillOverdue := current.Status.ReadyReplicas <= progress.ReadyPods && slices.ContainsFunc(progress.Faults, func(f berthv1.Fault) bool {
		return f.Reason == berthv1.ReasonDeadlineExceeded && f.Fatal
	})
	if !overdue && !stillOverdue {
		return nil
	}
	// It also keeps the condition when the deadline is raised, but that is a rollout with its own time.
	deadline := deadlineOf(deployment)
	return []finding{{fatal: time.Since(progress.StartTime.Time) >= deadline, Problem: berthv1.Problem{
		Reason:  berthv1.ReasonDeadlineExceeded,
		Message: fmt.Sprintf("The rollout has stopped making progress. Its deadline is %s.", deadline),
		Hint:    fmt.Sprintf("Solve any other problem first. If the app is only slow to start, raise rollout.deadlineSeconds, now %.0f.", deadline.Seconds()),
	}}}
}

func deadlineOf(deployment *appsv1.Deployment) time.Duration {
	return seconds(ptr.Deref(deployment.Spec.ProgressDeadlineSeconds, 0))
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
