package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

func TestOldPodsKeepTheirFilesWhileTheyLive(t *testing.T) {
	s := newStack(t)
	spec := func(image, content string) string {
		return `{"image": "` + image + `", "files": [{"path": "/etc/app.conf", "content": "` + content + `"}]}`
	}
	s.deploy("web", spec("app", "one"))
	first := s.pods("web")[0].Spec.Volumes[0].ConfigMap.Name

	s.apply("web", spec("app:sim-crash", "two"))
	s.wait("web", "", "FAILED")
	s.settle()
	require.Equal(t, map[string]string{"file-0": "one"}, read[corev1.ConfigMap](s, first).Data)

	s.deploy("web", spec("app", "three"))
	last := s.pods("web")[0].Spec.Volumes[0].ConfigMap.Name
	require.Equal(t, map[string]string{"file-0": "three"}, read[corev1.ConfigMap](s, last).Data)
	testkit.Eventually(t, func(c *assert.CollectT) {
		left, _ := s.tryKubectl("get", "configmaps", "-l", berthv1.LabelApp, "-o", "name")
		require.Equal(c, "configmap/"+last+"\n", left)
	})
}

func diskSpec(size string) string {
	return `{"image": "db", "storage": [{"name": "data", "size": "` + size + `", "mountPath": "/data"}]}`
}

func TestStorageGrowsAndIsNeverLostByAccident(t *testing.T) {
	s := newStack(t)
	require.EqualValues(t, 1, s.deploy("db", diskSpec("1Gi")).GetReplicas().GetReady())
	require.EqualValues(t, "Recreate", s.deployment("db").Spec.Strategy.Type)
	uid, pods := read[corev1.PersistentVolumeClaim](s, "db-data").UID, s.podNames("db")
	requireDisk := func(size string) {
		t.Helper()
		claim := read[corev1.PersistentVolumeClaim](s, "db-data")
		require.Equal(t, uid, claim.UID)
		require.Nil(t, claim.DeletionTimestamp)
		require.Equal(t, size, claim.Spec.Resources.Requests.Storage().String())
	}
	s.deploy("db", diskSpec("2Gi"))
	requireDisk("2Gi")
	require.Equal(t, pods, s.podNames("db"))
	s.server.Call(http.MethodPut, apps+"/db", `{"spec": `+diskSpec("1Gi")+`}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "spec.storage[0].size")
	s.server.Call(http.MethodPost, apps+"/db:scale", `{"replicas": 2}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "spec.replicas")

	s.deploy("db", `{"image": "db"}`)
	s.kubectl("delete", "appservice", "db", "--cascade=foreground")
	s.remove("db", "")
	requireDisk("2Gi")

	s.deploy("db", diskSpec("1Gi"))
	requireDisk("2Gi")
	s.requireQuiet()

	s.remove("db", "deleteStorage=true")
	absent[corev1.PersistentVolumeClaim](s, "db-data")
}

func TestADiskThatSomeoneDeletesIsReportedAndReplaced(t *testing.T) {
	s := newStack(t)
	s.deploy("db", diskSpec("1Gi"))
	deleted, backup := read[corev1.PersistentVolumeClaim](s, "db-data").UID, s.startTask("db", &pb.Task{Command: []string{"backup"}})
	s.awaitTask("db", backup, "SUCCEEDED")
	s.kubectl("delete", "pvc", "db-data", "--wait=false")
	require.Contains(t, s.reach("db", "PROGRESSING", "OBJECT_TERMINATING").GetProblems()[0].GetHint(), "copy the data now")

	s.patch("db", `{"replicas": 0}`)
	testkit.Eventually(t, func(c *assert.CollectT) { require.Empty(c, s.podNames("db")) })
	s.patch("db", `{"replicas": 1}`)
	s.ready("db")
	require.NotEqual(t, deleted, read[corev1.PersistentVolumeClaim](s, "db-data").UID)
	s.awaitTask("db", backup, "SUCCEEDED")
}

func TestTheLastDiskCanBeRemovedOnTheOnlyNode(t *testing.T) {
	s := newStack(t)
	const oneNode = `{"image": "db", "replicas": 1, "nodeSelector": {"kubernetes.io/hostname": "sim-a"}`
	s.deploy("db", oneNode+`, "storage": [{"name": "data", "size": "1Gi", "mountPath": "/data"}]}`)
	s.deploy("db", oneNode+`}`)
	require.EqualValues(t, "RollingUpdate", s.deployment("db").Spec.Strategy.Type)
}

func TestADiskThatCannotGrowBlocksNoRollout(t *testing.T) {
	s := newStack(t)
	s.deploy("db", diskSpec("1Gi"))
	s.kubectl("create", "quota", "small", "--hard=requests.storage=1Gi")
	s.kubectl("wait", "quota/small", `--for=jsonpath={.status.used.requests\.storage}=1Gi`)
	s.apply("db", strings.Replace(diskSpec("5Gi"), `"db"`, `"db:2"`, 1))
	require.Equal(t, []string{"STORAGE_NOT_RESIZED"}, reasonsOf(s.ready("db")))
	require.Equal(t, "db:2", image(s.deployment("db")))

	s.kubectl("delete", "quota", "small")
	s.reach("db", "READY")
	require.Equal(t, "5Gi", read[corev1.PersistentVolumeClaim](s, "db-data").Spec.Resources.Requests.Storage().String())
}

func TestJobsRunBesideTheAppAndReportTheirResult(t *testing.T) {
	s := newStack(t)
	s.deploy("db", `{"image": "db", "selector": {"app": "db"}, "podLabels": {"app": "db", "team": "a"},
		"ports": [{"containerPort": 5432}], "env": [{"name": "A", "value": "app"}],
		"storage": [{"name": "data", "size": "1Gi", "mountPath": "/data"}],
		"jobs": [{"name": "backup", "schedule": "0 0 1 1 *", "args": ["backup"], "env": [{"name": "B", "value": "job"}], "backoffLimit": 0}]}`)
	awaitResult := func(want pb.JobStatus_Result) (job *pb.JobStatus) {
		testkit.Eventually(t, func(c *assert.CollectT) {
			app, err := s.server.API.GetAppService(t.Context(), &pb.GetAppServiceRequest{Environment: "dev", AppServiceId: "db"})
			require.NoError(c, err)
			require.Len(c, app.GetStatus().GetJobs(), 1)
			job = app.GetStatus().GetJobs()[0]
			require.Equal(c, want, job.GetLastResult())
		})
		return job
	}
	s.kubectl("create", "job", "first", "--from=cronjob/db-backup")
	awaitResult(pb.JobStatus_SUCCEEDED)

	var runs corev1.PodList
	require.NoError(t, kube.List(t.Context(), &runs, client.InNamespace(s.namespace), client.MatchingLabels{"job-name": "first"}))
	run := runs.Items[0]
	require.False(t, labels.SelectorFromSet(read[corev1.Service](s, "db").Spec.Selector).Matches(labels.Set(run.Labels)))
	require.Equal(t, s.pods("db")[0].Spec.NodeName, run.Spec.NodeName)
	require.Equal(t, []corev1.EnvVar{{Name: "A", Value: "app"}, {Name: "B", Value: "job"}}, run.Spec.Containers[0].Env)
	require.Equal(t, "db-data", run.Spec.Volumes[0].PersistentVolumeClaim.ClaimName)

	s.patch("db", `{"image": "db:sim-crash"}`)
	s.wait("db", "", "FAILED")
	s.kubectl("create", "job", "second", "--from=cronjob/db-backup")
	failed := awaitResult(pb.JobStatus_FAILED)
	require.Equal(t, "Its command exited with code 1.", failed.GetMessage())
	require.Contains(t, s.reach("db", "FAILED", "CRASH_LOOP", "JOB_FAILED").GetProblems()[1].GetLogTail(), "simulated crash")
	require.NotNil(t, failed.GetLastSuccessTime())
}

func TestANewPodWaitsForTheOneThatStillHasItsDisk(t *testing.T) {
	s := newStack(t)
	slow := strings.Replace(diskSpec("1Gi"), "{", `{"ports": [{"containerPort": 5432}], "rollout": {"drainSeconds": 3600}, `, 1)
	s.deploy("db", slow)
	old := s.podNames("db")[0]
	s.remove("db", "")
	s.apply("db", diskSpec("1Gi"))
	require.Contains(t, s.reach("db", "PROGRESSING", "VOLUME_PENDING").GetProblems()[0].GetMessage(), "still stopping")
	require.Empty(t, s.podNames("db"))
	s.kubectl("delete", "pod", old, "--force")
	s.ready("db")
}

func TestARunThatCannotPullIsShownAndEndedOnceTheImageIsMended(t *testing.T) {
	s := newStack(t)
	s.deploy("db", `{"image": "db:sim-pull-error", "replicas": 0, "jobs": [{"name": "backup", "schedule": "0 0 1 1 *", "args": ["backup"]}]}`)
	s.kubectl("create", "job", "stuck", "--from=cronjob/db-backup")
	require.Contains(t, s.reach("db", "READY", "JOB_FAILED").GetProblems()[0].GetMessage(), "cannot start")
	s.patch("db", `{"image": "db:2"}`)
	s.kubectl("wait", "job/stuck", "--for=condition=Failed", "--timeout=80s")
	s.kubectl("create", "job", "next", "--from=cronjob/db-backup")
	s.reach("db", "READY")
}
