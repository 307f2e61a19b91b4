package diagnose

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// twoPods returns a Deployment of two pods, and its ReplicaSet.
func twoPods() (*appsv1.Deployment, []appsv1.ReplicaSet) {
	revision := map[string]string{snapshot.RevisionAnnotation: "1"}
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{UID: "web", Generation: 1, Annotations: revision},
		Spec: appsv1.DeploymentSpec{Replicas: new(int32(2)), ProgressDeadlineSeconds: new(int32(600)), Template: corev1.PodTemplateSpec{
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: "app:1"}}},
		}},
		Status: appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 2, UpdatedReplicas: 2},
	}
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: "web-1", Annotations: revision, OwnerReferences: []metav1.OwnerReference{{UID: "web", Controller: new(true)}}},
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(2)), Template: *deployment.Spec.Template.DeepCopy()},
		Status:     appsv1.ReplicaSetStatus{Replicas: 2},
	}
	set.Spec.Template.Labels = map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: "1"}
	return deployment, []appsv1.ReplicaSet{*set}
}

func TestARevisionThatLagsDoesNotMakeOldPodsCurrent(t *testing.T) {
	deployment, sets := twoPods()
	require.Equal(t, "web-1", snapshot.Workload{Deployment: deployment, ReplicaSets: sets}.CurrentName())
	deployment.Spec.Template.Spec.Containers[0].Image = "app:2"
	require.Empty(t, snapshot.Workload{Deployment: deployment, ReplicaSets: sets}.CurrentName())
}

func TestPodsStayUpdatedThroughAWriteThatKeepsTheirTemplate(t *testing.T) {
	deployment, sets := twoPods()
	deployment.Generation++
	require.EqualValues(t, 2, snapshot.Workload{Deployment: deployment, ReplicaSets: sets}.UpdatedPods())
	deployment.Spec.Template.Spec.Containers[0].Image = "app:2"
	require.Zero(t, snapshot.Workload{Deployment: deployment, ReplicaSets: sets}.UpdatedPods())
}

func TestOnlyNewContentHasADeadlineThatKubernetesDoesNotKeep(t *testing.T) {
	deployment, sets := twoPods()
	deployment.Status.Conditions = []appsv1.DeploymentCondition{{Reason: "NewReplicaSetAvailable"}}
	progress := &berthv1.RolloutProgress{StartTime: ago(time.Hour)}
	require.Empty(t, diagnoseDeadline(snapshot.Workload{Deployment: deployment}, &sets[0], 0, progress, time.Now()), "a scale")
	progress.ProgressTime = new(ago(time.Minute))
	require.Empty(t, diagnoseDeadline(snapshot.Workload{Deployment: deployment}, &sets[0], 0, progress, time.Now()), "recent progress")
	progress.ProgressTime = new(ago(time.Hour))
	require.True(t, diagnoseDeadline(snapshot.Workload{Deployment: deployment}, &sets[0], 0, progress, time.Now())[0].Fatal)
}

func TestEndedPodsAreFatalOnlyIfTheSpecKeepsEndingThem(t *testing.T) {
	const overLimit = `Container web exceeded its local ephemeral storage limit "1Gi". `
	for name, c := range map[string]struct {
		reason, message string
		count           int
		age             time.Duration
		ready           int32
		hint            string
		fatal           bool
	}{
		"each pod once":      {reason: "SysctlForbidden", count: 2, hint: "sysctls"},
		"replacements too":   {reason: "SysctlForbidden", count: 4, hint: "sysctls", fatal: true},
		"over its own limit": {reason: "Evicted", message: overLimit, count: 4, hint: "ephemeral-storage", fatal: true},
		"a full node":        {reason: "Evicted", message: "The node was low on resource: ephemeral-storage. ", count: 9, hint: "Another pod"},
		"a shutdown":         {reason: "Terminated", count: 9, hint: "Another pod"},
		"long ago":           {reason: "Evicted", message: overLimit, count: 9, age: time.Hour},
		"since replaced":     {reason: "Evicted", message: overLimit, count: 9, ready: 2},
	} {
		_, sets := twoPods()
		sets[0].Status.ReadyReplicas = c.ready
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{CreationTimestamp: ago(c.age)},
			Status:     corev1.PodStatus{Phase: corev1.PodFailed, Reason: c.reason, Message: c.message},
		}
		found := summarize(diagnoseEndedPods(&sets[0], slices.Repeat([]*corev1.Pod{pod}, c.count), time.Now(), nil))
		if c.hint == "" {
			assert.Empty(t, found, name)
		} else if assert.Len(t, found, 1, name) {
			assert.Contains(t, found[0].Hint, c.hint, name)
			assert.Equal(t, c.fatal, found[0].Fatal, name)
		}
	}
}

func TestAnAppAtRestIsNotRechecked(t *testing.T) {
	status := berthv1.AppServiceStatus{Problems: []berthv1.Problem{{Reason: reason.ScaledByOthers}, {Reason: reason.Paused}}}
	require.Zero(t, nextLook(status))
	status.Problems = append(status.Problems, berthv1.Problem{Reason: reason.DependencyNotReady})
	require.Equal(t, recheckInterval, nextLook(status))
}

func TestAPodThatExitsCleanlyWhenEvictedIsStillAnEviction(t *testing.T) {
	_, sets := twoPods()
	pods := []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{UID: "a", CreationTimestamp: ago(0)}, Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}}
	require.Empty(t, diagnoseEndedPods(&sets[0], pods, time.Now(), nil))
	evicted := kubeletEvent("Evicted", `Container web exceeded its local ephemeral storage limit "1Gi". `, 0)
	found := diagnoseEndedPods(&sets[0], pods, time.Now(), map[types.UID]snapshot.Events{"a": evicted})
	require.Len(t, found, 1)
	require.Contains(t, found[0].Hint, "ephemeral-storage")
}
