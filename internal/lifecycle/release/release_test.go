package release_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/lifecycle/release"
	"berth.dev/berth/internal/testkit"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func newRecord(t *testing.T, onFailure pb.Release_OnFailure) *release.Record {
	r, err := release.New("releases/r", &pb.Release{OnFailure: onFailure, Changes: []*pb.Change{{App: "environments/prod/appServices/web", Image: "v2"}}},
		release.Identity{ID: "tokens/ci", Person: "alice"})
	require.NoError(t, err)
	r.CreateTime, r.Notes.Grants = timestamppb.New(start), []*pb.Grant{{Role: "deployer", Environment: "prod"}}
	return r
}

func worldOf(app *pb.AppService, approvals int32, after time.Duration) release.World {
	return release.World{Now: start.Add(after), Subjects: []release.Subject{{
		App: app, Environment: &pb.Environment{Name: "environments/prod", Policy: &pb.Policy{RequiredApprovals: approvals}},
		History: func(n int32) (*lifecycle.Revision, error) {
			return &lifecycle.Revision{Revision: &pb.Revision{Revision: n, Spec: &pb.AppServiceSpec{Image: fmt.Sprint("v", n)}}}, nil
		},
	}}}
}

func TestAStoredChangeFollowsItsApp(t *testing.T) {
	for name, c := range map[string]struct {
		app   string
		after time.Duration
		want  string
	}{
		"on its way":       {`"rolloutGeneration": 2, "status": {"state": "PROGRESSING"}`, time.Minute, "ROLLING_OUT STORED"},
		"ready":            {`"rolloutGeneration": 2, "status": {"state": "READY"}`, 2 * time.Hour, "SUCCEEDED READY"},
		"failed":           {`"rolloutGeneration": 2, "status": {"state": "FAILED"}`, 0, "FAILED FAILED"},
		"paused too long":  {`"rolloutGeneration": 2, "paused": true`, time.Hour, "FAILED FAILED"},
		"in a long canary": {`"rolloutGeneration": 2, "status": {"state": "PROGRESSING", "canary": {"state": "WAITING"}}`, 9 * time.Hour, "ROLLING_OUT STORED"},
		"in a held canary": {`"rolloutGeneration": 2, "status": {"state": "PROGRESSING", "canary": {}, "problems": [{"reason": "DEPENDENCY_NOT_READY"}]}`, time.Hour, "FAILED FAILED"},
		"restarted":        {`"rolloutGeneration": 3, "status": {"state": "READY"}`, 0, "SUCCEEDED READY"},
		"other bytes":      {`"rolloutGeneration": 3, "pinnedDigest": "sha256:1", "status": {"state": "READY"}`, 0, "FAILED SUPERSEDED"},
		"undone by hand":   {`"rolloutGeneration": 3, "rollback": {"revision": 1}, "status": {"state": "READY"}`, 0, "FAILED SUPERSEDED"},
		"undone by itself": {`"rolloutGeneration": 3, "rollback": {"revision": 1, "problems": [{"reason": "CRASH_LOOP"}]}`, 0, "FAILED FAILED"},
		"deleted":          {`"rolloutGeneration": 2, "deleteTime": "2030-01-01T00:00:00Z"`, 0, "FAILED SUPERSEDED"},
	} {
		r := newRecord(t, pb.Release_STOP)
		r.Stored(map[int]release.Outcome{0: {
			Before: testkit.App(t, `{"uid": "u", "generation": 1, "spec": {"image": "v1"}}`), After: testkit.App(t, `{"uid": "u", "generation": 2, "spec": {"image": "v2"}}`),
		}}, start)
		_, err := r.Next(worldOf(testkit.App(t, `{"uid": "u", "spec": {"image": "v2"}, `+c.app+`}`), 0, c.after))
		require.NoError(t, err)
		assert.Equal(t, c.want, fmt.Sprint(r.GetState(), " ", r.Changes[0].GetState()), name)
	}
}

// awaiting returns a release that needs two approvals, and its app.
func TestUndoingAutoscalingGoesBackToTheNumberOfPodsFromBefore(t *testing.T) {
	for replicas, want := range map[string]int32{``: 2, `, "replicas": 1`: 1, `, "replicas": 5`: 5} {
		apps := map[int32]*pb.AppService{
			1: testkit.App(t, `{"uid": "u", "generation": 1, "rolloutGeneration": 1, "spec": {"image": "v1"`+replicas+`}}`),
			2: testkit.App(t, `{"uid": "u", "generation": 2, "rolloutGeneration": 1, "spec": {"image": "v1", "autoscaling": {"maxReplicas": 9}}}`),
		}
		r := newRecord(t, pb.Release_STOP)
		r.Stored(map[int]release.Outcome{0: {Before: apps[1], After: apps[2]}}, start)
		undone, err := r.Unmake(0, release.Subject{App: apps[2], History: func(n int32) (*lifecycle.Revision, error) {
			return &lifecycle.Revision{Revision: &pb.Revision{Revision: n, Spec: apps[n].GetSpec()}, Rollout: 1}, nil
		}}, start)
		require.NoError(t, err)
		assert.Nil(t, undone.GetSpec().GetAutoscaling())
		assert.Equal(t, want, undone.GetSpec().GetReplicas())
	}
}

func TestAChangeOfSecretsAloneIsAnUpdateThatRestartsPods(t *testing.T) {
	with := func(version string) *pb.AppService {
		return testkit.App(t, `{"spec": {"envFrom": [{"secretRef": {"name": "db"}}]}, "secrets": [{"id": "db", "copy": "`+version+`"}]}`)
	}
	r := newRecord(t, pb.Release_STOP)
	r.Describe(0, release.Outcome{Before: with("new"), After: with("old")})
	assert.Equal(t, pb.Change_UPDATE, r.Changes[0].GetAction())
	assert.True(t, r.Changes[0].GetRestartsPods())
}

func awaiting(t *testing.T) (*release.Record, *pb.AppService) {
	r, app := newRecord(t, pb.Release_ROLLBACK), testkit.App(t, `{"etag": "a", "spec": {"image": "v1"}}`)
	r.Describe(0, release.Outcome{Before: app, After: testkit.App(t, `{"spec": {"image": "v2"}}`), Guarded: true})
	_, err := r.Next(worldOf(app, 2, 0))
	require.NoError(t, err)
	require.Equal(t, pb.Release_AWAITING_APPROVAL, r.GetState())
	require.Empty(t, r.Holds())
	return r, app
}

func TestOnlyOtherPeopleCountAndEachOnce(t *testing.T) {
	r, app := awaiting(t)
	approve := func(by release.Identity) error {
		return r.Approve(by, []*pb.Grant{{Role: "approver", Environment: "prod"}}, []string{"prod"}, 1, new(pb.Decision))
	}
	require.ErrorIs(t, approve(release.Identity{ID: "tokens/sibling", Person: "alice"}), release.ErrOwnRelease)
	require.ErrorIs(t, approve(release.Identity{ID: "tokens/grandchild", Person: "x", Creators: []string{"tokens/child", "tokens/ci"}}), release.ErrOwnRelease)
	for _, by := range []struct {
		id, person string
		want       release.Work
	}{{"tokens/one", "bob", release.Rest}, {"tokens/two", "bob", release.Rest}, {"carol", "carol", release.Store}} {
		require.NoError(t, approve(release.Identity{ID: by.id, Person: by.person}))
		step, err := r.Next(worldOf(app, 2, time.Hour))
		require.NoError(t, err)
		require.Equal(t, by.want, step.Work, by.id)
	}
	outcome := release.Outcome{Before: app, Environment: worldOf(app, 2, 0).Subjects[0].Environment, Guarded: true}
	require.True(t, r.Covers(0, outcome))
	outcome.Before = testkit.App(t, `{"etag": "b"}`)
	require.False(t, r.Covers(0, outcome), "the app was written between the look and the lock")
}

func TestNoReleaseWaitsForEverOrOutlivesARestore(t *testing.T) {
	for want, change := range map[string]func(*release.World){
		"not approved within a week": func(w *release.World) { w.Now = start.Add(8 * 24 * time.Hour) },
		"database was restored":      func(w *release.World) { w.Restored = start.Add(time.Minute) },
	} {
		r, app := awaiting(t)
		world := worldOf(app, 2, time.Hour)
		change(&world)
		_, err := r.Next(world)
		require.NoError(t, err)
		assert.Equal(t, pb.Release_CANCELLED, r.GetState())
		assert.Contains(t, r.News[len(r.News)-1].GetSummary(), want)
	}
}

func TestADiffShowsEveryDifference(t *testing.T) {
	file := func(middle string) string {
		return `"files": [{"path": "/a", "content": "` + strings.Repeat(`same\n`, 60) + middle + `\nend\n"}]`
	}
	for _, c := range []struct{ before, after, want string }{
		{`"replicas": 2`, `"replicas": 0`, `spec.replicas 2 0`},
		{`"args": ["a"]`, `"args": ["a", "<b>"]`, `spec.args ["a"] ["a","<b>"] hidden`},
		{`"env": [{"name": "B", "value": "1"}]`, `"env": [{"name": "A", "value": ""}, {"name": "B", "value": "1"}]`, `spec.env["A"].value  "" hidden`},
		{`"env": [{"name": "A"}, {"name": "B"}]`, `"env": [{"name": "B"}, {"name": "A"}]`, `spec.env ["A","B"] ["B","A"]`},
		{`"imagePullSecrets": [{"name": "a"}]`, `"replicas": null`, `spec.imagePullSecrets["a"].name "a" `},
		{`"volumes": [{"name": "v"}]`, `"volumes": [{"name": "v", "emptyDir": {}}]`, `spec.volumes["v"].emptyDir  {}`},
		{`"resources": {"limits": {"cpu": 1}}`, `"resources": {"limits": {"cpu": "500m"}}`, `spec.resources.limits["cpu"] 1 "500m"`},
		{`"resources": {"limits": {"cpu": "500m"}}`, `"resources": {"limits": {"cpu": 64}}`, `spec.resources.limits["cpu"] "500m" 64`},
		{`"replicas": null`, `"podPatch": {"spec": {"hostPID": true}}`, `spec.podPatch  {"spec":{"hostPID":true}} hidden`},
		{file("old"), file("new"), `spec.files["/a"].content "…\nold\n…" "…\nnew\n…" hidden`},
	} {
		var lines []string
		for _, d := range release.Diff(testkit.App(t, `{"spec": {`+c.before+`}}`), testkit.App(t, `{"spec": {`+c.after+`}}`)) {
			lines = append(lines, d.GetPath()+" "+d.GetBefore()+" "+d.GetAfter()+map[bool]string{true: " hidden"}[d.GetSensitive()])
		}
		assert.Equal(t, []string{c.want}, lines)
	}
}
