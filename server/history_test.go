package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

var crash = &pb.Problem{Reason: "CRASH_LOOP", Message: "Its last words: cannot reach pg://hunter2-secret", Hint: "Check image.", Container: "web"}

// settle reports a state as a reconciler would, and waits until the API shows it.
func (a *api) settle(r reconciler, app *pb.AppService, state pb.AppServiceStatus_State, problems ...*pb.Problem) {
	a.t.Helper()
	status := &pb.AppServiceStatus{State: state, ObservedGeneration: new(app.GetGeneration()), Problems: problems}
	if state == pb.AppServiceStatus_READY {
		status.ReadyGeneration = status.ObservedGeneration
	}
	// The address marks this report, as the state may be overtaken at once.
	status.Addresses = []string{fmt.Sprint(app.GetGeneration(), state, append(problems, nil)[0].GetReason())}
	r.send(app, &pb.AppReport{News: &pb.AppReport_Status{Status: status}})
	testkit.Eventually(a.t, func(c *assert.CollectT) {
		require.Equal(c, status.GetAddresses(), a.get("/v1/"+app.GetName()).App(a.t).GetStatus().GetAddresses())
	})
}

// deploy applies a spec, and has the cluster find it ready.
func (a *api) deploy(r reconciler, path, spec string) *pb.AppService {
	a.t.Helper()
	app := a.put(path, `{"spec": `+spec+`}`)
	a.settle(r, app, pb.AppServiceStatus_READY)
	return app
}

// events returns every event at a path, oldest first.
func (a *api) events(path, filter string) (events []*pb.Event) {
	a.t.Helper()
	for token := ""; ; {
		var page pb.ListEventsResponse
		a.get(path+"/events?pageSize=3&filter="+url.QueryEscape(filter)+"&pageToken="+token).Into(a.t, &page)
		events = append(events, page.GetEvents()...)
		if token = page.GetNextPageToken(); token == "" {
			slices.Reverse(events)
			return events
		}
	}
}

func (a *api) awaitStory(path string, want ...string) {
	a.t.Helper()
	testkit.Eventually(a.t, func(c *assert.CollectT) { require.Equal(c, want, story(a.events(path, ""))) })
}

func story(events []*pb.Event) (lines []string) {
	for _, event := range events {
		lines = append(lines, fmt.Sprint(event.GetType(), " ", event.GetGeneration()))
	}
	return lines
}

func (a *api) revisions(path string) []*pb.Revision {
	a.t.Helper()
	var page pb.ListRevisionsResponse
	a.get(path+"/revisions?pageSize=1000").Into(a.t, &page)
	return page.GetRevisions()
}

func TestHistorySaysWhoChangedWhatAndOutlivesTheApp(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	r, token := a.connect(), a.issue(`{"role": "deployer", "environment": "dev"}`)
	ci := a.as(token.GetSecret())
	ci.deploy(r, web, `{"image": "v1", "env": [{"name": "DB", "value": "hunter2-secret"}], "files": [{"path": "/a", "content": "hunter2-file"}]}`)

	change := `{"labels": {"team": "shop"}, "spec": {"image": "v2", "files": [{"path": "/a", "content": "hunter3-file"}],
		"env": [{"name": "NEW", "value": "hunter2-new"}, {"name": "DB", "value": "hunter3-secret"}]}}`
	for range 2 {
		ci.call(http.MethodPatch, web+"?message=Ticket+7", change, "Idempotency-Key", "deploy-7").App(t)
	}
	ci.patch(web, change).App(t)
	ci.post(web+":scale?validateOnly=true", `{"replicas": 9}`).App(t)
	a.settle(r, a.get(web).App(t), pb.AppServiceStatus_FAILED, crash)
	scaled := ci.post(web+":scale", `{"replicas": 3}`)
	for _, verb := range []string{":restart", ":pause", ":resume"} {
		ci.post(web+verb, "").App(t)
	}
	r.confirm(ci.call(http.MethodDelete, web, "").App(t))

	a.awaitStory(web, "CREATED 1", "ROLLOUT_SUCCEEDED 1", "UPDATED 2", "ROLLOUT_FAILED 2", "SCALED 3", "RESTARTED 4",
		"PAUSED 4", "RESUMED 4", "DELETE_REQUESTED 4", "DELETED 4")
	events := a.events(web, "")
	update := events[2]
	require.WithinDuration(t, time.Now(), update.GetTime().AsTime(), time.Hour)
	update.Id, update.Time = "", nil
	testkit.EqualProto(t, &pb.Event{
		Type: pb.Event_UPDATED, Resource: "environments/dev/appServices/web", Uid: events[0].GetUid(), Generation: 2, Image: "v2",
		Actor: "ci (" + token.GetName() + ")", Method: "UpdateAppService", RequestId: "deploy-7", Message: "Ticket 7",
		Summary:       "Deployed v2 in place of v1.",
		ChangedFields: []string{`labels["team"]`, "spec.image", `spec.env["DB"].value`, `spec.env["NEW"]`, `spec.files["/a"].content`},
	}, update)
	require.Equal(t, "clusters/local", events[3].GetActor())
	testkit.EqualProto(t, &pb.Problem{Reason: "CRASH_LOOP", Hint: "Check image.", Container: "web"}, events[3].GetProblems()[0])
	require.Equal(t, scaled.Header.Get("Request-Id"), events[4].GetRequestId())
	require.NotEmpty(t, events[4].GetRequestId())
	require.NotContains(t, a.get("/v1/environments/-/events").Body, "hunter")
	a.get(apps+"/ghost/events").Failed(t, http.StatusNotFound, "NOT_FOUND")
}

func TestEventsAreFiltered(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.deploy(a.connect(), web, `{"image": "v1"}`)
	a.put(apps+"/api", nginx)
	const dev = "/v1/environments/dev"
	ready := a.events(web, "")[1].GetTime().AsTime().Format(time.RFC3339Nano)
	for filter, want := range map[string][]string{
		``:                                    {"CREATED 0", "CREATED 1", "ROLLOUT_SUCCEEDED 1", "CREATED 1"},
		`type != CREATED`:                     {"ROLLOUT_SUCCEEDED 1"},
		`actor:"clusters" OR resource:"/api"`: {"ROLLOUT_SUCCEEDED 1", "CREATED 1"},
		`actor = "admin" AND time >= "` + ready + `"`: {"CREATED 1"},
		`actor = "%' or 1=1 --"`:                      nil,
	} {
		require.Equal(t, want, story(a.events(dev, filter)), filter)
	}
	for _, filter := range []string{`type = NOPE`, `time > yesterday`, `image = x`, `actor > a`, `(`} {
		a.get(dev+"/events?filter="+url.QueryEscape(filter)).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "filter")
	}
}

func TestRelapsesAndRepairsAreRecordedOnce(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	app := a.deploy(r, web, `{"image": "v1"}`)
	edited := &pb.Repair{Id: "1", Time: timestamppb.Now(), Object: "Deployment/web", Fields: []string{"spec.replicas"}}
	deleted := &pb.Repair{Id: "2", Time: timestamppb.Now(), Object: "Service/web"}
	// The third is what a custom resource that was made again reports.
	for _, repairs := range [][]*pb.Repair{{edited}, {edited}, nil, {edited, deleted}} {
		r.send(app, &pb.AppReport{News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{
			State: pb.AppServiceStatus_DEGRADED, ObservedGeneration: new(int32(1)), Repairs: repairs,
		}}})
	}
	a.settle(r, app, pb.AppServiceStatus_READY)
	a.awaitStory(web, "CREATED 1", "ROLLOUT_SUCCEEDED 1", "DEGRADED 1", "DRIFT_REPAIRED 1", "DRIFT_REPAIRED 1", "RECOVERED 1")
	repair := a.events(web, "type = DRIFT_REPAIRED")[0]
	require.Equal(t, "Deployment/web", repair.GetObject())
	require.Equal(t, []string{"spec.replicas"}, repair.GetChangedFields())
}

func TestRevisionsSayHowEachRolloutEnded(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	r := a.connect()
	a.deploy(r, web+"?message=First", `{"image": "v1"}`)
	a.put(web, `{"spec": {"image": "overtaken"}}`)
	a.settle(r, a.put(web, `{"spec": {"image": "broken"}}`), pb.AppServiceStatus_FAILED, crash)
	a.put(web, `{"spec": {"image": "v4"}}`)
	a.settle(r, a.post(web+":scale", `{"replicas": 5}`).App(t), pb.AppServiceStatus_READY)
	a.put(web, `{"spec": {"image": "v6"}}`)

	var got []string
	revisions := a.revisions(web)
	for _, revision := range revisions {
		got = append(got, fmt.Sprint(revision.GetRevision(), " ", revision.GetOutcome(), " ", revision.GetGood()))
	}
	require.Equal(t, []string{"6 ROLLING_OUT false", "5 READY true", "4 READY false", "3 FAILED false", "2 SUPERSEDED false", "1 READY true"}, got)
	testkit.EqualProto(t, crash, revisions[3].GetProblems()[0])
	require.EqualValues(t, 2, a.events(web, "type = UPDATED")[1].GetSupersededGeneration())

	var first pb.Revision
	a.get(web+"/revisions/1").Into(t, &first)
	require.Equal(t, []string{"environments/dev/appServices/web/revisions/1", "v1", "admin", "First"},
		[]string{first.GetName(), first.GetSpec().GetImage(), first.GetAuthor(), first.GetMessage()})
	require.False(t, first.GetEndTime().AsTime().Before(first.GetCreateTime().AsTime()))
	a.get(web+"/revisions/7").Failed(t, http.StatusNotFound, "NOT_FOUND")
}

func TestAHundredRevisionsAreKeptAndTheLastGoodOne(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	r := a.connect()
	for _, image := range []string{"v1", "v2", "v3"} {
		a.deploy(r, web, `{"image": "`+image+`"}`)
	}
	for i := range 110 {
		a.put(web, fmt.Sprintf(`{"spec": {"image": "bad:%d"}}`, i))
	}
	var kept []int32
	for _, revision := range a.revisions(web) {
		kept = append(kept, revision.GetRevision())
	}
	require.Len(t, kept, 102)
	require.Equal(t, []int32{15, 14, 3, 2}, kept[98:])
	require.Equal(t, "v3", a.post(web+":rollback", "").App(t).GetSpec().GetImage())
}
