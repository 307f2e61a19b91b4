package e2e

import (
	"bytes"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/test/harness"
)

// backUp dumps the database. restore returns to that dump, with the reconciler cut off until reconnect.
func (s *stack) backUp() (restore func()) {
	dump := filepath.Join(s.t.TempDir(), "dump")
	postgrestest.RunTool(s.t, "pg_dump", "--format=custom", "--file", dump, s.database)
	return func() {
		s.loseDatabase(func() { postgrestest.RunTool(s.t, "pg_restore", "--dbname", s.database, dump) })
	}
}

func (s *stack) loseDatabase(refill func()) {
	s.front.Retarget("")
	s.server.Kill()
	s.database = postgrestest.NewDatabase(s.t)
	refill()
	s.server = harness.StartServer(s.t, program("berthd"), s.database)
}

func (s *stack) reconnect() { s.front.Retarget(s.server.GRPC) }

// recover runs berth recover, and returns what it printed.
func (s *stack) recover(args ...string) (output string, err error) {
	command := exec.CommandContext(s.t.Context(), program("berth"), append([]string{"recover", "--server", s.server.GRPC, "--token", harness.Token}, args...)...)
	command.Env = []string{"HOME=" + s.t.TempDir()}
	printed, err := command.CombinedOutput()
	return string(bytes.TrimSpace(printed)), err
}

// plan waits until the plan has exactly these actions, by app id.
func (s *stack) plan(actions map[string]string) map[string]*pb.RecoveryStep {
	s.t.Helper()
	steps := map[string]*pb.RecoveryStep{}
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		found := map[string]string{}
		for step, err := range s.server.API.RecoverySteps(s.t.Context(), &pb.PlanRecoveryRequest{ClusterId: "local", PageSize: 2}) {
			require.NoError(c, err)
			id := filepath.Base(step.GetName())
			steps[id], found[id] = step, step.GetAction().String()
		}
		require.Equal(c, actions, found, "%v", steps)
	})
	return steps
}

func (s *stack) requireOrphans(ids ...string) {
	s.t.Helper()
	var keys []string
	for _, id := range ids {
		keys = append(keys, types.NamespacedName{Namespace: s.namespace, Name: id}.String())
	}
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		cluster, err := s.server.API.GetCluster(s.t.Context(), &pb.GetClusterRequest{ClusterId: "local"})
		require.NoError(c, err)
		require.Equal(c, keys, cluster.GetStatus().GetOrphans())
	})
}

func TestARestoredBackupDeletesAndRevertsNothing(t *testing.T) {
	s := newStack(t)
	changed := []string{"behind", "patched", "applied", "scaled", "reapplied", "reborn"}
	for _, id := range append(changed, "untouched") {
		s.apply(id, webSpec)
	}
	s.ready("untouched")
	s.ready("scaled")
	restore := s.backUp()
	s.remove("reborn", "")
	for _, id := range append(changed, "later") {
		s.apply(id, `{"image": "nginx:1.28"}`)
	}
	s.call(http.MethodPost, "reapplied:scale", `{"replicas": 4}`)
	pods := map[string][]string{}
	for _, id := range append(changed, "later", "untouched") {
		s.ready(id)
		pods[id] = s.podNames(id)
	}

	restore()
	require.Contains(t, s.server.Call(http.MethodGet, "/v1/clusters/local:planRecovery", "").Body, "CLUSTER_NOT_CONNECTED")
	// These slip in before the server can know. They are newer than what runs.
	s.call(http.MethodPost, "patched:scale", `{"replicas": 3}`)
	s.apply("applied", `{"image": "nginx:sim-crash"}`)
	s.apply("scaled", `{"image": "nginx:sim-crash"}`)
	s.call(http.MethodPost, "scaled:scale", `{"replicas": 1}`)
	s.call(http.MethodPatch, "untouched", `{"labels": {"a": "1"}}`)
	s.call(http.MethodPatch, "untouched", `{"labels": {"a": "2"}}`)
	s.reconnect()

	for _, id := range []string{"behind", "patched", "reapplied", "reborn"} {
		s.reach(id, "FAILED", "STORE_BEHIND_CLUSTER")
	}
	s.requireOrphans("later", "reborn")
	// Generation 2 was ready once, but that was another generation 2.
	require.Equal(t, []string{"CRASH_LOOP"}, reasonsOf(s.wait("applied", "generation=2", "FAILED")))
	require.EqualValues(t, 1, s.wait("scaled", "", "FAILED").GetReadyGeneration(), "its own generation 2 never ran")
	until(s, "untouched", func(c *assert.CollectT, app *berthv1.AppService) { require.Equal(c, "2", app.Labels["a"]) })
	for _, call := range [][3]string{
		{http.MethodPatch, "behind", `{"labels": {"a": "b"}}`},
		{http.MethodPost, "behind:scale", `{"replicas": 1}`},
		{http.MethodPost, "behind:restart", ""},
		{http.MethodPost, "behind:pause", ""},
	} {
		refusal := s.server.Call(call[0], apps+"/"+call[1], call[2])
		require.Contains(t, refusal.Body, "STORE_BEHIND_CLUSTER", call)
	}
	// An Apply is taken, and keeps the scale that runs.
	require.EqualValues(t, 4, s.deploy("reapplied", `{"image": "nginx:1.27"}`).GetReplicas().GetAvailable())
	require.Equal(t, "nginx:1.27", image(s.deployment("reapplied")))

	steps := s.plan(map[string]string{"behind": "UPDATE", "patched": "UPDATE", "reborn": "UPDATE", "later": "CREATE"})
	require.Contains(t, steps["behind"].GetChangedFields(), "spec.image")
	output, err := s.recover()
	require.Error(t, err, "a script must say --yes")
	require.Contains(t, output, "--yes")
	require.NotNil(t, s.get("behind").GetLostWrite())
	output, err = s.recover("--yes")
	require.NoError(t, err, output)

	for _, id := range []string{"behind", "patched", "reborn", "later"} {
		s.ready(id)
		require.Equal(t, "nginx:1.28", s.get(id).GetSpec().GetImage(), id)
		require.Equal(t, pods[id], s.podNames(id), id)
	}
	s.requireOrphans()
	var held pb.Revision
	s.server.Call(http.MethodGet, apps+"/patched/revisions/2", "").Into(t, &held)
	require.False(t, held.GetGood(), "the generation 2 that was ready was another")
	s.patch("reborn", `{"image": "nginx:1.29"}`)
	s.ready("reborn")
	s.remove("reborn", "")
}

func TestNothingThatARestoreUndidTakesEffectUntilAnAdminDecides(t *testing.T) {
	s := newStack(t)
	setClass := func(class string) {
		s.server.Call(http.MethodPatch, "/v1/environments/dev", `{"routing": {"ingressClass": "`+class+`"}}`).Into(t, new(pb.Environment))
	}
	hasClass := func(class string) {
		until(s, "routed", func(c *assert.CollectT, ingress *networkingv1.Ingress) {
			require.Equal(c, &class, ingress.Spec.IngressClassName)
		})
	}
	var revoked, kept pb.Token
	for _, token := range []*pb.Token{&revoked, &kept} {
		s.server.Call(http.MethodPost, "/v1/tokens", `{"displayName": "ci", "grants": [{"role": "deployer", "environment": "dev"}]}`).Into(t, token)
	}
	readWith := func(token *pb.Token) int {
		return testkit.Call(t, http.MethodGet, s.server.REST+apps, "", "Authorization", "Bearer "+token.GetSecret()).Code
	}
	setClass("public")
	s.apply("routed", `{"image": "app", "ports": [{"containerPort": 80}], "routes": [{"host": "`+s.namespace+`.example.com"}]}`)
	s.deploy("deleted", `{"image": "app"}`)
	s.deploy("scaled", `{"image": "app"}`)
	hasClass("public")

	restore := s.backUp()
	s.server.Call(http.MethodDelete, "/v1/"+revoked.GetName(), "").Into(t, new(pb.Token))
	setClass("internal")
	hasClass("internal")
	s.remove("deleted", "")
	s.call(http.MethodPost, "scaled:scale", `{"replicas": 5}`)
	s.ready("scaled")
	s.reconciler.Stop() // Its successor has only what the cluster keeps.

	restore()
	s.apply("scaled", `{"image": "app:2"}`)
	s.apply("new", `{"image": "app"}`)
	s.reconnect()
	s.startReconciler()
	for _, id := range []string{"routed", "deleted", "scaled"} {
		s.reach(id, "FAILED", "STORE_BEHIND_CLUSTER")
	}
	s.ready("new")
	require.Equal(t, http.StatusUnauthorized, readWith(&revoked))
	s.server.Call(http.MethodGet, apps+"/new/instances", "").Into(t, new(pb.ListInstancesResponse))
	absent[berthv1.AppService](s, "deleted")
	hasClass("internal")
	require.EqualValues(t, 5, *s.deployment("scaled").Spec.Replicas)

	s.plan(map[string]string{"routed": "BLOCKED", "deleted": "DELETE", "scaled": "UPDATE"})
	setClass("internal")
	output, err := s.recover("--yes")
	require.NoError(t, err, output)
	require.Contains(t, output, "berth recover --accept")
	require.Equal(t, http.StatusUnauthorized, readWith(&kept))
	testkit.Eventually(t, func(c *assert.CollectT) {
		require.Equal(c, http.StatusNotFound, s.server.Call(http.MethodGet, apps+"/deleted", "").Code)
	})
	require.EqualValues(t, 5, s.ready("scaled").GetReplicas().GetDesired())

	s.server.Call(http.MethodDelete, "/v1/"+revoked.GetName(), "").Into(t, new(pb.Token))
	output, err = s.recover("--accept", "--yes")
	require.NoError(t, err, output)
	require.Equal(t, []int{http.StatusUnauthorized, http.StatusOK}, []int{readWith(&revoked), readWith(&kept)})
	hasClass("internal")
}

func TestEditsOfBerthsOwnAnnotationsAreNotTakenForALostWrite(t *testing.T) {
	s := newStack(t)
	edits := map[string][]string{
		"later":   {"berth.dev/etag=other", "berth.dev/write-time=2099-01-01T00:00:00Z"},
		"garbled": {"berth.dev/etag=" + strings.Repeat("x", 5000)},
		"removed": {"berth.dev/etag-", "berth.dev/write-time-", "berth.dev/seal-"},
	}
	for id := range edits {
		s.deploy(id, `{"image": "app"}`)
	}
	s.reconciler.Stop()
	for id, edit := range edits {
		s.kubectl(append([]string{"annotate", "--overwrite", "appservice", id}, edit...)...)
	}
	s.startReconciler()
	for id := range edits {
		require.Nil(t, s.get(id).GetLostWrite(), id)
		until(s, id, func(c *assert.CollectT, app *berthv1.AppService) { require.True(c, app.Sealed()) })
		s.ready(id)
	}
}

func TestAListingThatFailsPartWayDeletesNothing(t *testing.T) {
	s := newStack(t)
	ids := []string{"a", "m", "z"}
	for _, id := range ids {
		s.deploy(id, `{"image": "app"}`)
	}
	s.reconciler.Stop()
	before := s.settle()
	sql := func(statement string) { postgrestest.RunTool(t, "psql", "--command", statement, s.database) }
	sql(`update app_services set resource = '\xff'::bytea || resource where id = 'm'`)
	s.reconciler = s.launchReconciler()
	s.reconciler.Await("not connected to the server")

	sql(`update app_services set resource = substring(resource from 2) where id = 'm'`)
	s.reconciler.Await(`"connected to the server"`)
	require.Equal(t, before, s.settle())
	for _, id := range ids {
		s.ready(id)
	}
}

func TestADeleteThatARestoreBringsBackSparesALaterAppsDisk(t *testing.T) {
	s := newStack(t)
	s.deploy("db", diskSpec("1Gi"))
	s.reconciler.Stop()
	deleted := s.call(http.MethodDelete, "db?deleteStorage=true", "")
	restore := s.backUp()
	s.startReconciler()
	s.wait("db", "uid="+deleted.GetUid(), "DELETED")
	absent[corev1.PersistentVolumeClaim](s, "db-data")
	testkit.Eventually(t, func(c *assert.CollectT) {
		require.Greater(c, time.Since(deleted.GetUpdateTime().AsTime()), time.Second, "Kubernetes dates a claim in whole seconds")
	})
	s.deploy("db", diskSpec("1Gi"))
	s.remove("db", "")

	restore()
	require.Equal(t, pb.AppServiceStatus_DELETING, s.get("db").GetStatus().GetState())
	s.reconnect()
	s.wait("db", "uid="+deleted.GetUid(), "DELETED")
	require.Nil(t, read[corev1.PersistentVolumeClaim](s, "db-data").DeletionTimestamp)
}

func TestAppsAreRecoveredFromTheClusterAfterTheDatabaseIsLost(t *testing.T) {
	s := newStack(t)
	const routing = `{"routing": {"ingressClass": "internal"}}`
	s.server.Call(http.MethodPatch, "/v1/environments/dev", routing).Into(t, new(pb.Environment))
	s.call(http.MethodPut, "web", `{"labels": {"team": "a"}, "annotations": {"note": "b"}, "spec": {"image": "nginx:1.27", "replicas": 3,
		"ports": [{"containerPort": 80}], "routes": [{"host": "web.example.com"}],
		"env": [{"name": "A", "value": "1"}], "files": [{"path": "/etc/a", "content": "x"}], "resources": {"requests": {"cpu": "100m"}}}}`)
	s.call(http.MethodPost, "web:restart", "")
	s.apply("db", `{"image": "postgres:17", "storage": [{"name": "data", "size": "1Gi", "mountPath": "/data"}]}`)
	s.deploy("edited", webSpec)
	before, pods := map[string]*pb.AppService{}, map[string][]string{}
	for _, id := range []string{"web", "db"} {
		s.ready(id)
		before[id], pods[id] = s.get(id), s.podNames(id)
	}

	task := s.startTask("web", &pb.Task{Command: []string{"seed"}})
	s.awaitTask("web", task, "SUCCEEDED")

	s.loseDatabase(func() {})
	s.kubectl("patch", "appservice", "edited", "--type=merge", "-p", `{"spec": {"image": "evil"}}`)
	output, err := s.recover("--yes")
	require.Error(t, err)
	require.Contains(t, output, "no cluster is registered")
	s.server.Call(http.MethodPost, "/v1/clusters?clusterId=local", "").Into(t, new(pb.Cluster))
	output, err = s.recover("--yes")
	require.Error(t, err)
	require.Contains(t, output, "start its reconciler")
	s.reconnect()
	s.requireOrphans("db", "edited", "web")
	steps := s.plan(map[string]string{"web": "BLOCKED", "db": "BLOCKED", "edited": "BLOCKED"})
	require.Contains(t, steps["db"].GetObstacle(), "create it with cluster local and namespace "+s.namespace)

	s.server.Call(http.MethodPost, "/v1/environments?environmentId=dev", `{"cluster": "local", "namespace": "`+s.namespace+`"}`).Into(t, new(pb.Environment))
	steps = s.plan(map[string]string{"web": "BLOCKED", "db": "CREATE", "edited": "BLOCKED"})
	require.Contains(t, steps["web"].GetObstacle(), `ingressClass "internal"`)
	require.Contains(t, steps["edited"].GetObstacle(), "edited by hand")
	s.server.Call(http.MethodPatch, "/v1/environments/dev", routing).Into(t, new(pb.Environment))
	output, err = s.recover("--yes")
	require.Error(t, err)
	require.Contains(t, output, "blocked: 1 of 3")

	for id, was := range before {
		s.ready(id)
		is := s.get(id)
		is.Etag, is.CreateTime, is.UpdateTime, is.Status = was.GetEtag(), was.GetCreateTime(), was.GetUpdateTime(), was.GetStatus()
		testkit.EqualProto(t, was, is)
		require.Equal(t, pods[id], s.podNames(id), id)
	}
	s.awaitTask("web", task, "SUCCEEDED")
	s.deploy("edited", webSpec)
	require.Equal(t, 1, s.replicaSets("edited"))
	output, err = s.recover()
	require.NoError(t, err)
	require.Contains(t, output, "Nothing to recover")
}
