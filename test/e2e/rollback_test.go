package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

const guardedApp = `{"image": "nginx:1", "replicas": 3, "rollout": {"autoRollback": true}}`

var storyOfARollback = []string{"CREATED 1", "ROLLOUT_SUCCEEDED 1", "UPDATED 2", "ROLLOUT_FAILED 2", "ROLLED_BACK 3", "ROLLOUT_SUCCEEDED 3"}

// awaitStory waits until an app's events, oldest first, are exactly these.
func (s *stack) awaitStory(id string, want ...string) (events []*pb.Event) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		page, err := s.server.API.ListAppServiceEvents(s.t.Context(), &pb.ListAppServiceEventsRequest{Environment: "dev", AppServiceId: id})
		require.NoError(c, err)
		events = page.GetEvents()
		slices.Reverse(events)
		var got []string
		for _, event := range events {
			got = append(got, fmt.Sprint(event.GetType(), " ", event.GetGeneration()))
		}
		require.Equal(c, want, got)
	})
	return events
}

// requireRolledBack checks the end of storyOfARollback, and that the pods of before never stopped serving.
func (s *stack) requireRolledBack(before *appsv1.Deployment, pods []string) {
	s.t.Helper()
	require.Equal(s.t, "CRASH_LOOP", s.awaitStory("web", storyOfARollback...)[4].GetRollback().GetProblems()[0].GetReason())
	require.Equal(s.t, "nginx:1", s.get("web").GetSpec().GetImage())
	var waited pb.WaitAppServiceResponse
	s.server.Call(http.MethodGet, apps+"/web:wait?generation=2", "").Into(s.t, &waited)
	require.Equal(s.t, pb.WaitAppServiceResponse_FAILED, waited.GetOutcome())
	require.Contains(s.t, waited.GetProblems()[0].GetMessage(), "code 1")
	testkit.Eventually(s.t, func(c *assert.CollectT) { require.ElementsMatch(c, pods, s.podNames("web")) })

	// A watch from the past replays every version of the Deployment since.
	last := s.deployment("web").ResourceVersion
	versions, err := kube.Watch(testkit.Context(s.t), &appsv1.DeploymentList{}, client.InNamespace(s.namespace),
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}})
	require.NoError(s.t, err)
	defer versions.Stop()
	for change := range versions.ResultChan() {
		deployment, ok := change.Object.(*appsv1.Deployment)
		require.True(s.t, ok, "%v", change.Object)
		require.GreaterOrEqual(s.t, deployment.Status.AvailableReplicas, int32(3))
		if deployment.ResourceVersion == last {
			return
		}
	}
	require.Fail(s.t, "the watch ended early")
}

func TestABadDeployUndoesItself(t *testing.T) {
	s := newStack(t)
	s.deploy("web", guardedApp)
	before, pods := s.deployment("web"), s.podNames("web")
	s.patch("web", `{"image": "nginx:sim-crash"}`)
	s.wait("web", "generation=2", "FAILED")
	s.requireRolledBack(before, pods)
}

func TestARollbackSurvivesTheServersDeath(t *testing.T) {
	s := newStack(t)
	s.deploy("web", guardedApp)
	before, pods := s.deployment("web"), s.podNames("web")

	// An uncommitted revision 3 keeps the rollback from storing its own.
	db, err := pgx.Connect(t.Context(), s.database)
	require.NoError(t, err)
	defer db.Close(t.Context())
	obstacle, err := db.Begin(t.Context())
	require.NoError(t, err)
	_, err = obstacle.Exec(t.Context(),
		`insert into revisions (uid, generation, spec, author, create_time) values ($1, 3, '', '', now())`, s.get("web").GetUid())
	require.NoError(t, err)

	s.patch("web", `{"image": "nginx:sim-crash"}`)
	s.awaitStory("web", storyOfARollback[:4]...)
	s.server.Kill()
	// Postgres would let a statement of the dead server finish.
	_, err = obstacle.Exec(t.Context(),
		`select pg_terminate_backend(pid, 60000) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()`)
	require.NoError(t, err)
	require.NoError(t, obstacle.Rollback(t.Context()))
	var revisions int
	require.NoError(t, db.QueryRow(t.Context(), `select count(*) from revisions`).Scan(&revisions))
	require.Equal(t, 2, revisions)

	s.startServer()
	s.requireRolledBack(before, pods)
}
