package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

func TestTheOperatorAloneRunsPreDeploy(t *testing.T) {
	s := newNamespace(t)
	harness.Start(t, program("berthd"), "reconciler", "--kubeconfig", harness.File(t, string(controlPlane.Kubeconfig())), "--namespaces", s.namespace, "--lease-namespace", s.namespace)
	s.kubectlApply(plainResource + "  rollout: {minReadySeconds: 0}\n  preDeploy: {command: [migrate]}\n")
	s.kubectl("wait", "--for=condition=Ready", "appservice/web", "--timeout=80s")

	s.kubectl("patch", "appservice", "web", "--type=merge", "-p", `{"spec": {"image": "nginx:2", "preDeploy": {"command": ["false"]}}}`)
	s.kubectl("wait", "--for=jsonpath={.status.problems[0].reason}=PRE_DEPLOY_FAILED", "appservice/web", "--timeout=80s")
	s.requireRunning("web", "nginx:1.27", 2)
	require.NotContains(t, s.kubectl("get", "appservice", "web", "-o", "yaml"), "simulated failure", "its output is not for the custom resource")

	task := s.kubectl("get", "appservice", "web", "-o", "jsonpath={.status.preDeploy.task}")
	read[batchv1.Job](s, task)
	s.kubectl("delete", "appservice", "web")
	absent[batchv1.Job](s, task)
}

func (s *stack) startTask(app string, task *pb.Task) (id string) {
	name, _ := names.ParseApp(s.get(app).GetName())
	started, err := s.server.API.CreateTask(s.t.Context(), &pb.CreateTaskRequest{Environment: name.Environment, AppServiceId: app, Task: task})
	require.NoError(s.t, err)
	return names.ID(started.GetName())
}

// awaitTask returns a task once it has a state, and problems with these reasons.
func (s *stack) awaitTask(app, id, state string, reasons ...string) (task *pb.Task) {
	s.t.Helper()
	name, _ := names.ParseApp(s.get(app).GetName())
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		var err error
		task, err = s.server.API.GetTask(s.t.Context(), &pb.GetTaskRequest{Environment: name.Environment, AppServiceId: app, TaskId: id})
		require.NoError(c, err)
		require.Equal(c, state, task.GetState().String())
		require.Equal(c, reasons, reasonsOf(&pb.AppServiceStatus{Problems: task.GetProblems()}))
	})
	return task
}

func TestATaskOutlivesItsCustomResourceAndIsLostWithItsPod(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "nginx:1.27", "ports": [{"containerPort": 80}], "preDeploy": {"command": ["migrate"]}}`)
	id := s.startTask("web", &pb.Task{Command: []string{"sleep", "1000"}})
	s.awaitTask("web", id, "RUNNING")
	require.NotContains(t, s.kubectl("get", "endpointslices", "-o", "yaml"), id)

	s.kubectl("delete", "appservice", "web")
	s.patch("web", `{"replicas": 3}`)
	s.ready("web")
	s.awaitTask("web", id, "RUNNING")
	require.Regexp(t, `^job.batch/web-pre-deploy-\S+\njob.batch/`+id+`\n$`, s.kubectl("get", "jobs", "-o", "name"), "the migration ran again")

	s.kubectl("delete", "pods", "--selector", batchv1.JobNameLabel+"="+id)
	s.awaitTask("web", id, "LOST", "TASK_LOST")
}

func TestACancelledRunKeepsItsOutputAndIsNotTriedAgain(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "nginx:1.27", "replicas": 1, "jobs": [{"name": "nightly", "schedule": "0 0 1 1 *", "command": ["sleep", "1000"], "backoffLimit": 3}]}`)
	s.kubectl("create", "job", "last-night", "--from=cronjob/web-nightly")
	for _, id := range []string{s.startTask("web", &pb.Task{Command: []string{"sleep", "1000"}}), "last-night"} {
		task := s.awaitTask("web", id, "RUNNING")
		s.server.Call(http.MethodPost, "/v1/"+task.GetName()+":cancel", "").Into(t, task)
		s.awaitTask("web", id, "CANCELLED")
		require.Contains(t, textsOf(s.logs("web", &pb.StreamLogsRequest{Task: id})), "simulated stop: the time is up")
		require.EqualValues(t, 1, read[batchv1.Job](s, id).Status.Failed, "pods that were made")
	}
}

func TestATaskSaysWhyItsPodIsRefused(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "nginx:1.27", "replicas": 1}`)
	s.kubectl("create", "quota", "full", "--hard=pods=1")
	s.kubectl("wait", "quota/full", "--for=jsonpath={.status.used.pods}=1", "--timeout=80s")
	id := s.startTask("web", &pb.Task{Command: []string{"seed"}})
	require.Contains(t, s.awaitTask("web", id, "PENDING", "TASK_NOT_STARTED").GetProblems()[0].GetMessage(), "exceeded quota")
	s.kubectl("delete", "quota", "full")
	s.awaitTask("web", id, "SUCCEEDED")
}

func TestAScheduledRunIsATaskAndShowsTheDigestOfAnAppWithNoPods(t *testing.T) {
	s := newStack(t)
	s.deploy("reports", `{"image": "reports:1", "replicas": 0, "jobs": [{"name": "nightly", "schedule": "0 0 1 1 *", "args": ["report"]}]}`)
	s.kubectl("create", "job", "last-night", "--from=cronjob/reports-nightly")
	task := s.awaitTask("reports", "last-night", "SUCCEEDED")
	require.Equal(t, []any{pb.Task_SCHEDULED, "nightly"}, []any{task.GetKind(), task.GetJob()})
	testkit.Eventually(t, func(c *assert.CollectT) {
		require.Equal(c, controlPlane.Digest("reports:1"), s.get("reports").GetStatus().GetImageDigest())
	})
}
