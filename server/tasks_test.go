package server_test

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
)

const (
	tasksOfWeb = web + "/tasks"
	seedTask   = `{"command": ["rake", "db:seed"]}`
	nightly    = `"jobs": [{"name": "nightly", "schedule": "@daily", "args": ["report"], "activeDeadlineSeconds": 90}]`
)

// taskSite is a server whose app "web" is ready, and a reconciler that the test speaks for.
type taskSite struct {
	*api
	cluster reconciler
	app     *pb.AppService
}

func newTaskSite(t *testing.T, spec string) *taskSite {
	s := &taskSite{api: serve(t, "admin-token-for-the-tests-of-tasks")}
	s.cluster = s.connect()
	s.deploy(spec, &pb.AppServiceStatus{State: pb.AppServiceStatus_READY})
	return s
}

// deploy applies a spec, and has the cluster say how it ended.
func (s *taskSite) deploy(spec string, status *pb.AppServiceStatus) {
	s.app = s.put(web, `{"spec": {`+spec+`}}`)
	if status.ObservedGeneration = new(s.app.GetGeneration()); status.GetState() == pb.AppServiceStatus_READY {
		status.ReadyGeneration = status.ObservedGeneration
	}
	s.cluster.send(s.app, &pb.AppReport{News: &pb.AppReport_Status{Status: status}})
	require.Equal(s.t, http.StatusOK, s.get(fmt.Sprintf("%s:wait?generation=%d", web, s.app.GetGeneration())).Code)
}

func (s *taskSite) start(body string, headers ...string) *pb.Task {
	s.t.Helper()
	task := new(pb.Task)
	s.call(http.MethodPost, tasksOfWeb, body, headers...).Into(s.t, task)
	return task
}

func (s *taskSite) requireOrder(task *pb.Task, action pb.TaskOrder_Action) *pb.TaskOrder {
	s.t.Helper()
	for {
		response, err := s.cluster.stream.Recv()
		require.NoError(s.t, err)
		if order := response.GetTaskOrder(); order.GetTask() == task.GetName() {
			require.Equal(s.t, action, order.GetAction())
			return order
		}
	}
}

// tell reports on a task's Job, or with no uid, that there is none.
func (s *taskSite) tell(name, job string, seen *pb.Task) {
	if seen.Name = name; job != "" {
		seen.CreateTime = cmp.Or(seen.GetCreateTime(), timestamppb.Now())
	}
	report := &pb.Report{Tasks: []*pb.TaskReport{{Task: seen, AppUid: s.app.GetUid(), RunUid: job}}}
	require.NoError(s.t, s.cluster.stream.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Report{Report: report}}))
}

func (s *taskSite) awaitState(name string, state pb.Task_State) (task *pb.Task) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		var err error
		task, err = s.GetTask(s.t.Context(), &pb.GetTaskRequest{Environment: "dev", AppServiceId: "web", TaskId: names.ID(name)})
		require.NoError(c, err)
		require.Equal(c, state, task.GetState())
	})
	return task
}

func (s *taskSite) requireRefusal(response testkit.Response, words ...string) {
	s.t.Helper()
	require.GreaterOrEqual(s.t, response.Code, http.StatusBadRequest, response.Body)
	for _, word := range words {
		require.Contains(s.t, response.Body, word)
	}
}

func (s *taskSite) setPolicy(policy string) {
	s.patch("/v1/environments/dev", `{"policy": {`+policy+`}}`).Into(s.t, new(pb.Environment))
}

func TestATaskRunsTheBytesOfTheLastReadyRevisionInOneJob(t *testing.T) {
	t.Parallel()
	digest := "sha256:" + strings.Repeat("a", 64)
	s := newTaskSite(t, `"image": "shop:0"`)
	s.deploy(`"image": "shop:1"`, &pb.AppServiceStatus{State: pb.AppServiceStatus_READY, ImageDigest: digest})
	s.put(web, `{"spec": {"image": "shop:2"}}`)

	task := s.start(`{"command": ["rake", "hunter2-password"], "env": [{"name": "A", "value": "hunter3-password"}]}`)
	launch := s.requireOrder(task, pb.TaskOrder_PREPARE).GetAppService()
	require.Equal(t, []string{"shop:1", digest, "rake"}, []string{launch.GetSpec().GetImage(), launch.GetPinnedDigest(), launch.GetSpec().GetJobs()[0].GetCommand()[0]})
	require.Contains(t, s.get("/v1/"+task.GetName()+":wait?timeout=0.1s").Body, "PENDING")

	s.tell(task.GetName(), "job-1", &pb.Task{State: pb.Task_PENDING})
	require.Equal(t, "job-1", s.requireOrder(task, pb.TaskOrder_START).GetRunUid())
	s.cluster = s.connect()
	require.Equal(t, "job-1", s.requireOrder(task, pb.TaskOrder_START).GetRunUid(), "a new stream makes no second Job")

	s.tell(task.GetName(), "job-1", &pb.Task{State: pb.Task_FAILED, ExitCode: new(int32(7)), Problems: []*pb.Problem{{Reason: "TASK_FAILED", Message: "hunter4", LogTail: "hunter5"}}})
	ended, err := s.WaitSucceeded(t.Context(), task)
	require.ErrorContains(t, err, "TASK_FAILED")
	require.EqualValues(t, 7, ended.GetExitCode())

	viewer := s.as(s.issue(`{"role": "viewer", "environment": "dev"}`).GetSecret())
	for _, path := range []string{tasksOfWeb, "/v1/" + task.GetName(), "/v1/" + task.GetName() + ":wait", web + "/events"} {
		require.Contains(t, viewer.get(path).Body, "TASK_FAILED", path)
		require.NotContains(t, viewer.get(path).Body, "hunter", path)
	}
	s.requireRefusal(viewer.post(tasksOfWeb, seedTask), "PERMISSION_DENIED")
}

func TestATaskWhoseJobIsGoneIsLostAndNotRunAgain(t *testing.T) {
	t.Parallel()
	s := newTaskSite(t, `"image": "shop:1"`)
	task := s.start(seedTask)
	s.tell(task.GetName(), "job-1", &pb.Task{State: pb.Task_PENDING})
	s.tell(task.GetName(), "job-2", &pb.Task{State: pb.Task_PENDING})
	require.Equal(t, "TASK_LOST", s.awaitState(task.GetName(), pb.Task_LOST).GetProblems()[0].GetReason())
	s.tell(task.GetName(), "job-1", &pb.Task{State: pb.Task_SUCCEEDED})
	require.Empty(t, s.awaitState(task.GetName(), pb.Task_SUCCEEDED).GetProblems())
}

func TestARestoreRunsNoTaskAgain(t *testing.T) {
	t.Parallel()
	s := newTaskSite(t, `"image": "shop:1"`)
	before, dump, restored := s.start(seedTask), filepath.Join(t.TempDir(), "dump"), postgrestest.NewDatabase(t)
	postgrestest.RunTool(t, "pg_dump", "--format=custom", "--file", dump, s.database)
	after := s.start(seedTask, "Idempotency-Key", "seed")
	postgrestest.RunTool(t, "pg_restore", "--dbname", restored, dump)
	s.api = serveOn(t, restored, s.token)
	s.cluster = s.connect()

	s.requireOrder(before, pb.TaskOrder_REPORT)
	s.tell(before.GetName(), "", &pb.Task{State: pb.Task_LOST})
	s.awaitState(before.GetName(), pb.Task_LOST)

	s.tell(after.GetName(), "job-1", &pb.Task{Kind: pb.Task_REQUESTED, State: pb.Task_SUCCEEDED})
	s.awaitState(after.GetName(), pb.Task_SUCCEEDED)
	repeated := s.start(seedTask, "Idempotency-Key", "seed")
	require.Equal(t, []any{after.GetName(), pb.Task_SUCCEEDED}, []any{repeated.GetName(), repeated.GetState()})
}

// A request that is repeated after a restore can come before the cluster's word that the task has started.
func TestATaskThatWasThoughtNeverToHaveRunFollowsItsJob(t *testing.T) {
	t.Parallel()
	s := newTaskSite(t, `"image": "shop:1"`)
	task := s.start(seedTask)
	s.requireOrder(task, pb.TaskOrder_PREPARE)
	require.Contains(t, s.post("/v1/"+task.GetName()+":cancel", `{}`).Body, "CANCELLED")
	s.tell(task.GetName(), "job-1", &pb.Task{State: pb.Task_RUNNING, StartTime: timestamppb.Now()})
	s.requireOrder(task, pb.TaskOrder_CANCEL)
	require.Nil(t, s.awaitState(task.GetName(), pb.Task_RUNNING).GetEndTime())
}

func TestAnExpiredKeyNamesTheSameNewTaskAfterARestore(t *testing.T) {
	t.Parallel()
	s := newTaskSite(t, `"image": "shop:1"`)
	const forgetKeys = `delete from idempotency_keys`
	old := s.start(seedTask, "Idempotency-Key", "seed").GetName()
	s.sql(forgetKeys + `; delete from tasks`)
	s.tell(old, "job-1", &pb.Task{Kind: pb.Task_REQUESTED, State: pb.Task_SUCCEEDED, CreateTime: timestamppb.New(time.Now().Add(-25 * time.Hour))})
	s.awaitState(old, pb.Task_SUCCEEDED)

	lost := s.start(seedTask, "Idempotency-Key", "seed").GetName()
	require.NotEqual(t, old, lost)
	s.sql(forgetKeys + `; delete from tasks where requested`)
	require.Equal(t, lost, s.start(seedTask, "Idempotency-Key", "seed").GetName())
}

func TestACancelledTaskIsStoppedOrNeverStarted(t *testing.T) {
	t.Parallel()
	s := newTaskSite(t, `"image": "shop:1"`)
	early := s.start(seedTask)
	s.requireRefusal(s.post("/v1/"+early.GetName()+":cancel", `{"etag": "old"}`), "ETAG_MISMATCH")
	require.Contains(t, s.post("/v1/"+early.GetName()+":cancel", `{}`).Body, "CANCELLED")
	s.tell(early.GetName(), "job-1", &pb.Task{State: pb.Task_PENDING})

	late := s.start(seedTask)
	s.requireOrder(late, pb.TaskOrder_PREPARE)
	s.tell(late.GetName(), "job-2", &pb.Task{State: pb.Task_RUNNING, StartTime: timestamppb.Now()})
	s.requireOrder(late, pb.TaskOrder_REPORT)
	require.Contains(t, s.post("/v1/"+late.GetName()+":cancel", `{}`).Body, "RUNNING")
	s.requireOrder(late, pb.TaskOrder_CANCEL)
	s.awaitState(early.GetName(), pb.Task_CANCELLED)
}

func TestTheTasksOfAClusterThatIsGoneEnd(t *testing.T) {
	t.Parallel()
	s := newTaskSite(t, `"image": "shop:1"`)
	waiting, running := s.start(seedTask), s.start(seedTask)
	s.tell(running.GetName(), "job-1", &pb.Task{State: pb.Task_RUNNING})
	s.awaitState(running.GetName(), pb.Task_RUNNING)
	_, err := s.MarkClusterGone(t.Context(), &pb.MarkClusterGoneRequest{ClusterId: "local"})
	require.NoError(t, err)
	require.Equal(t, "TASK_NOT_STARTED", s.awaitState(waiting.GetName(), pb.Task_FAILED).GetProblems()[0].GetReason())
	s.awaitState(running.GetName(), pb.Task_LOST)
}

func TestTasksThatCannotRunAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	s := newTaskSite(t, `"image": "shop:1", `+nightly)
	for body, words := range map[string]string{
		`{}`:                                   "is required unless args is set",
		`{"job": "nightly", "args": ["x"]}`:    "leave those out",
		`{"job": "weekly"}`:                    "which has nightly",
		`{"args": ["x"], "revision": 9}`:       "revisions/9 does not exist",
		`{"args": ["x"], "timeoutSeconds": 0}`: "timeoutSeconds",
		`{"comand": ["x"]}`:                    "comand",
		`{"args": ["` + strings.Repeat("x", 100_000) + `", "` + strings.Repeat("x", 100_000) + `"]}`: "TOO_LARGE",
	} {
		s.requireRefusal(s.post(tasksOfWeb, body), words)
	}
	s.put(apps+"/new", nginx)
	s.requireRefusal(s.post(apps+"/new/tasks", seedTask), "has never been ready")
	s.requireRefusal(s.get(apps+"/none/tasks"), "NOT_FOUND")

	s.setPolicy(`"allowedRegistries": ["registry.example.com"]`)
	s.requireRefusal(s.post(tasksOfWeb, seedTask), "POLICY_VIOLATION", "allowedRegistries")
	s.setPolicy(`"allowedRegistries": null, "minReplicas": 5`)
	require.Equal(t, http.StatusOK, s.post(tasksOfWeb+"?validateOnly=true", seedTask).Code, "a task has no replicas")
	s.setPolicy(`"frozen": true`)
	s.requireRefusal(s.post(tasksOfWeb, seedTask), "POLICY_VIOLATION", "frozen")
	require.NotContains(t, s.get(tasksOfWeb).Body, "PENDING")
	require.Equal(t, http.StatusOK, s.post(tasksOfWeb+"?breakGlass=true&message=outage", seedTask).Code)
	require.Contains(t, s.get(web+"/events").Body, "BREAK_GLASS")
}

func TestAnAppRunsTenTasksAtOnceAndEachJobOnce(t *testing.T) {
	t.Parallel()
	s := newTaskSite(t, `"image": "shop:1", `+nightly)
	require.EqualValues(t, 90, s.start(`{"job": "nightly"}`).GetTimeoutSeconds())
	s.requireRefusal(s.post(tasksOfWeb, `{"job": "nightly"}`), "TOO_MANY_TASKS", "running already")

	var callers sync.WaitGroup
	var started atomic.Int32
	for range 15 {
		callers.Go(func() {
			_, err := s.CreateTask(t.Context(), &pb.CreateTaskRequest{Environment: "dev", AppServiceId: "web", Task: &pb.Task{Args: []string{"x"}}})
			if err == nil {
				started.Add(1)
			} else {
				assert.Equal(t, pb.Failure_TOO_MANY_TASKS, client.Reason(err))
			}
		})
	}
	callers.Wait()
	require.EqualValues(t, 9, started.Load())
}

func TestRunsThatAClusterTellsOfAreListedAsTasks(t *testing.T) {
	t.Parallel()
	s := newTaskSite(t, `"image": "shop:1", `+nightly)
	name := func(id string) string { return names.Task(s.app.GetName(), id) }
	s.tell("environments/dev/appServices/other/tasks/x", "job-0", &pb.Task{State: pb.Task_RUNNING})
	s.tell(name("web-nightly-1"), "job-1", &pb.Task{Kind: pb.Task_SCHEDULED, Job: "nightly", State: pb.Task_FAILED})
	s.tell(name("web-pre-deploy-1"), "job-2", &pb.Task{Kind: pb.Task_PRE_DEPLOY, State: pb.Task_SUCCEEDED})
	s.tell(name("web-nightly-2"), "job-3", &pb.Task{Kind: pb.Task_SCHEDULED, Job: "nightly", State: pb.Task_RUNNING})
	s.awaitState(name("web-nightly-2"), pb.Task_RUNNING)
	for filter, want := range map[string][]string{
		``:                                    {"web-nightly-2", "web-pre-deploy-1", "web-nightly-1"},
		`kind = PRE_DEPLOY`:                   {"web-pre-deploy-1"},
		`job = "nightly" AND state != FAILED`: {"web-nightly-2"},
	} {
		var ids []string
		for task, err := range s.Tasks(t.Context(), &pb.ListTasksRequest{Environment: "dev", AppServiceId: "web", Filter: filter, PageSize: 1}) {
			require.NoError(t, err)
			ids = append(ids, names.ID(task.GetName()))
		}
		require.Equal(t, want, ids, filter)
	}
	s.requireRefusal(s.get(tasksOfWeb+"?filter=state%3DDONE"), "is not a state")
}

func TestARollbackSaysWhichMigrationsItCrosses(t *testing.T) {
	t.Parallel()
	spec := func(image, irreversible string) string {
		return `"image": "` + image + `", "rollout": {"autoRollback": true}, "preDeploy": {"args": ["migrate"], "irreversible": ` + irreversible + `}`
	}
	failure := func(reason string) *pb.AppServiceStatus {
		return &pb.AppServiceStatus{State: pb.AppServiceStatus_FAILED, Problems: []*pb.Problem{{Reason: reason, Container: "web"}}}
	}
	s := newTaskSite(t, spec("shop:1", "false"))
	s.deploy(spec("shop:2", "true"), failure("PRE_DEPLOY_FAILED"))
	testkit.Eventually(t, func(c *assert.CollectT) { require.True(c, s.get(web).App(t).GetRollback().GetAutomatic()) })
	require.Empty(t, s.get(web).App(t).GetRollback().GetCrossedMigrations(), "it did not succeed")

	s.deploy(spec("shop:3", "true"), failure("CRASH_LOOP"))
	testkit.Eventually(t, func(c *assert.CollectT) {
		require.Regexp(c, "ROLLBACK_REFUSED.*irreversible", s.get(web+"/events").Body)
	})
	s.post(web+":scale", `{"replicas": 3}`).App(t)
	rollback := s.post(web+":rollback", `{"validateOnly": true}`).App(t).GetRollback()
	require.Equal(t, []any{[]int32{4}, true}, []any{rollback.GetCrossedMigrations(), rollback.GetIrreversible()})
}

func TestAnAppThatOnlyHasJobsIsPromotedRolledBackAndWatched(t *testing.T) {
	t.Parallel()
	const jobOnly = `"replicas": 0, ` + nightly
	s := newTaskSite(t, `"image": "shop:1", `+jobOnly)
	s.setPolicy(`"minReplicas": 2`)
	stuck := []*pb.JobStatus{{Name: "nightly", Running: true, Stuck: true, LastSuccessTime: timestamppb.New(time.Unix(1, 0))}}
	s.deploy(`"image": "shop:2", `+jobOnly, &pb.AppServiceStatus{State: pb.AppServiceStatus_READY, Jobs: stuck})
	require.Regexp(t, "JOB_FAILED.*is stuck", s.get(web+"/events").Body)

	s.put(apps+"/copy", `{"spec": {"image": "shop:0", `+jobOnly+`}}`)
	require.Equal(t, "shop:2", s.post(apps+"/copy:promote", `{"source": "`+s.app.GetName()+`"}`).App(t).GetSpec().GetImage())
	require.Equal(t, "shop:1", s.post(web+":rollback", `{}`).App(t).GetSpec().GetImage())
	s.requireRefusal(s.call(http.MethodPut, apps+"/site", `{"spec": {"image": "shop:1", "ports": [{"containerPort": 80}], `+jobOnly+`}}`), "minReplicas")
}

func (c *contract) callTasks() {
	c.ok("PUT "+apps+"/runner", `{"spec": {"image": "shop:1", "preDeploy": {"args": ["migrate"]}}}`)
	task := new(pb.Task)
	c.ok("POST "+apps+"/runner/tasks", `{"command": ["seed"], "revision": 1, "env": [{"name": "A", "value": "b"}]}`).Into(c.t, task)
	c.ok("POST /v1/"+task.GetName()+":cancel", `{}`)
	c.ok("GET /v1/"+task.GetName(), "")
	c.ok("GET /v1/"+task.GetName()+":wait?timeout=1s", "")
	c.ok("GET "+apps+"/runner/tasks?filter=state%3DCANCELLED", "")
}
