package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// loseTrack removes a Job's running pod without Kubernetes counting it, so that the Job makes another.
func (s *stack) loseTrack(job string) {
	var pods corev1.PodList
	require.NoError(s.t, kube.List(s.t.Context(), &pods, client.InNamespace(s.namespace), client.MatchingLabels{batchv1.JobNameLabel: job}))
	require.Len(s.t, pods.Items, 1)
	s.kubectl("patch", "pod", pods.Items[0].Name, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	s.kubectl("delete", "pod", pods.Items[0].Name, "--force")
}

// requireSecondPodNeverRan goes by the events of Kubernetes' Job controller and scheduler.
func (s *stack) requireSecondPodNeverRan(job string) {
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		var events corev1.EventList
		require.NoError(c, kube.List(s.t.Context(), &events, client.InNamespace(s.namespace)))
		counts := map[string]int{}
		for _, event := range events.Items {
			if name := event.InvolvedObject.Name; name == job || name[:max(0, len(name)-len("-xxxxx"))] == job {
				counts[event.Reason]++
			}
		}
		require.Equal(c, []int{2, 1}, []int{counts["SuccessfulCreate"], counts["Scheduled"]}, "pods made, and pods placed")
	})
}

func TestASecondPodOfATaskOrAMigrationNeverStarts(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "nginx:1.27", "replicas": 1}`)
	task := s.startTask("web", &pb.Task{Command: []string{"sleep", "1000"}})
	s.awaitTask("web", task, "RUNNING")
	s.patch("web", `{"preDeploy": {"command": ["sleep", "1000"]}}`)
	migration := until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) {
		require.Equal(c, berthv1.RunRunning, app.Status.PreDeploy.State)
	}).Status.PreDeploy.Task

	for _, job := range []string{task, migration} {
		s.loseTrack(job)
		s.awaitTask("web", job, "LOST", "TASK_LOST")
		s.requireSecondPodNeverRan(job)
	}
	s.reach("web", "FAILED", "PRE_DEPLOY_FAILED")
	s.patch("web", `{"preDeploy": {"command": ["migrate"]}}`)
	s.ready("web")
}

func TestATaskSaysWhyItsPodCannotBeLetStart(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "nginx:1.27", "replicas": 1}`)
	allow := s.refuseUpdates("", "pods", "true", "label", "pod", s.podNames("web")[0], "probe=1")
	id := s.startTask("web", &pb.Task{Command: []string{"seed"}})
	require.Contains(t, s.awaitTask("web", id, "PENDING", "TASK_NOT_STARTED").GetProblems()[0].GetMessage(), refusedUpdate)
	allow()
	s.awaitTask("web", id, "SUCCEEDED")
}

func TestAWaitingPodGoesWithItsJob(t *testing.T) {
	s := newStack(t)
	s.kubectlApply(`
apiVersion: v1
kind: Pod
metadata:
  name: orphan
  labels: {batch.kubernetes.io/job-name: deleted, berth.dev/task-kind: pre-deploy}
spec:
  schedulingGates: [{name: berth.dev/at-most-once}]
  containers: [{name: web, image: nginx}]
`)
	absent[corev1.Pod](s, "orphan")
}
