package workload

import (
	"cmp"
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

// diagnose says why a Deployment is not rolled out. It looks only at the pods of
// the present template, so an older one's faults are never blamed on it. age is
// the generation's.
func diagnose(deployment *appsv1.Deployment, running running, age time.Duration) []finding {
	current := currentReplicaSet(deployment, running.replicaSets)
	if current == nil {
		return nil
	}
	findings := diagnoseReplicaSet(current)
	for i := range running.pods {
		if pod := &running.pods[i]; metav1.IsControlledBy(pod, current) && pod.DeletionTimestamp == nil {
			findings = append(findings, diagnosePod(pod, &deployment.Spec.Template.Spec, time.Now())...)
		}
	}
	return append(summarize(findings), diagnoseDeadline(deployment, current, age)...)
}

// currentReplicaSet returns nil until the Deployment's controller has made or
// chosen the ReplicaSet of the present template.
func currentReplicaSet(deployment *appsv1.Deployment, replicaSets []appsv1.ReplicaSet) *appsv1.ReplicaSet {
	// Recreate observes a generation, and moves the revision only once the old pods are gone.
	recreating := deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType &&
		deployment.Status.UpdatedReplicas < deployment.Status.Replicas
	if deployment.Status.ObservedGeneration < deployment.Generation || recreating {
		return nil
	}
	for i := range replicaSets {
		set := &replicaSets[i]
		if metav1.IsControlledBy(set, deployment) && set.Annotations[revisionAnnotation] == deployment.Annotations[revisionAnnotation] {
			return set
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

func diagnoseDeadline(deployment *appsv1.Deployment, current *appsv1.ReplicaSet, age time.Duration) []finding {
	// The condition can outlive its rollout, but it names the ReplicaSet that it is about.
	if !slices.ContainsFunc(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Reason == "ProgressDeadlineExceeded" && strings.Contains(c.Message, current.Name)
	}) {
		return nil
	}
	// Kubernetes keeps it when the deadline is raised, but each generation gets its own time.
	deadline := time.Duration(ptr.Deref(deployment.Spec.ProgressDeadlineSeconds, 0)) * time.Second
	return []finding{{fatal: age >= deadline, Problem: berthv1.Problem{
		Reason:  berthv1.ReasonDeadlineExceeded,
		Message: fmt.Sprintf("The rollout has stopped making progress. Its deadline is %s.", deadline),
		Hint:    "Check that readinessProbe passes. If the app is only slow to start, raise rollout.deadlineSeconds.",
	}}}
}

// summarize keeps one finding for each fault, however many pods have it. The
// choice does not depend on their order, or the status would never settle.
func summarize(findings []finding) []finding {
	sameFault := func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Container, b.Container))
	}
	slices.SortFunc(findings, func(a, b finding) int {
		return cmp.Or(sameFault(a, b), fatalFirst(a, b), cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(findings, func(a, b finding) bool { return sameFault(a, b) == 0 })
}

func fatalFirst(a, b finding) int {
	switch {
	case a.fatal == b.fatal:
		return 0
	case a.fatal:
		return -1
	default:
		return 1
	}
}
