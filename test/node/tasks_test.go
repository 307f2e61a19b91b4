package node

import (
	"fmt"
	"os"
	"strings"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
)

// migrations gives the app a table of its own in a real Postgres. On a real node, a pod
// that starts before the migration has added its version to that table crashes.
func migrations(t *trial) {
	web := t.newApp("")
	web.create(t.image(first), "preDeploy: {args: [migrate]}",
		fmt.Sprintf("env: [{name: DATABASE_URL, value: %q}, {name: TABLE, value: %q}]", os.Getenv("NODE_DATABASE_URL"), web.environment))

	var deploy outcome
	effect := web.observe(func() { deploy = t.try("", "deploy", web.path(), "--image", t.image("sim-crash")) })
	t.Log(deploy)
	require.Equal(t, exitRolloutFailed, deploy.code)
	require.Regexp(t, `preDeploy \| .* crash: the image tag is sim-crash`, deploy.stdout)
	status, problem := web.untilProblem(reason.PreDeployFailed)
	require.Equal(t, pb.AppServiceStatus_FAILED, status.GetState())
	require.Contains(t, problem.GetLogTail(), "crash: the image tag is sim-crash")
	require.Zero(t, effect.left, "old pods stopped serving")
	effect.requireNoFailure(t, first)

	effect = web.observe(func() {
		web.deploy(t.image("v1"))
		web.awaitNoStoppingPod()
	})
	effect.requireNoFailure(t, first, "v1")
	web.requirePodsFollowed(web.get().GetStatus().GetPreDeploy().GetTask())
	if t.users != nil {
		require.Contains(t, problem.GetLogTail(), "SQLSTATE", "Postgres itself should have refused the migration")
		require.Contains(t, t.berth(t, "run", web.path(), "--keep-entrypoint", "--", "versions"), "versions: v0,v1\n")
	}
}

// requirePodsFollowed requires that the serving pods were made after a task's command had ended, and have never crashed.
func (a *app) requirePodsFollowed(task string) {
	ofTask, err := a.kube.CoreV1().Pods(a.environment).List(a.ctx, metav1.ListOptions{LabelSelector: batchv1.JobNameLabel + "=" + task})
	require.NoError(a, err)
	require.Len(a, ofTask.Items, 1)
	// The kubelet's clock may differ from the API server's, which has both the Job's end and a pod's creation.
	job, err := a.kube.BatchV1().Jobs(a.environment).Get(a.ctx, task, metav1.GetOptions{})
	require.NoError(a, err)
	require.NotNil(a, job.Status.CompletionTime)
	pods, _ := a.servingPods()
	require.Len(a, pods, 2)
	for name, pod := range pods {
		require.False(a, pod.CreationTimestamp.Before(job.Status.CompletionTime), name)
		require.Zero(a, pod.Status.ContainerStatuses[0].RestartCount, name)
	}
}

// tasks ends a task in each of the ways in which a kubelet has a part.
func tasks(t *trial) {
	web := t.newApp("")
	web.create(t.image(first), "replicas: 1")
	run := func(args ...string) outcome {
		return t.try("", append([]string{"run", web.path(), "--keep-entrypoint"}, args...)...)
	}

	crash := run("--", "sim-crash")
	require.Equal(t, 1, crash.code, crash)
	require.Contains(t, crash.stdout, "crash: the image tag is sim-crash")
	require.Contains(t, crash.stderr, "exited with code 1")

	// The real program exits with 0 when it is told to stop, which must not pass for a success.
	slow := run("--task-timeout", t.taskTimeout.String(), "--", "sleep", "3000")
	require.NotZero(t, slow.code, slow)
	require.Contains(t, slow.stderr, "taking longer than its timeoutSeconds")

	id := strings.TrimSpace(run("--no-wait", "--", "sleep", "3000").stdout)
	t.await(t.T, func() error {
		if got := t.berth(t, "task", "get", web.path(), id); !strings.Contains(got, "RUNNING") {
			return fmt.Errorf("the task is not running: %s", got)
		}
		return nil
	})
	require.EqualValues(t, 1, web.get().GetStatus().GetReplicas().GetCurrent(), "a task is no replica")
	require.Contains(t, t.berth(t, "task", "cancel", web.path(), id), "is CANCELLED")
	require.Contains(t, t.berth(t, "task", "logs", web.path(), id), "starting up", "its output outlasts it")
}
