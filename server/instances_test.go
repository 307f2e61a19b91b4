package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func TestLogsComeAsJSONLinesOrServerSentEvents(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(web, nginx)
	cluster, query := a.connectWithTunnels(), new(pb.LogsQuery)
	batch := &pb.LogBatch{Lines: []*pb.LogLine{{Text: new("a\nb"), Cursor: "one"}, {Text: new(""), Cursor: "two\nevent: error"}}}

	response := a.meanwhile(web + ":logs")
	a.attach(cluster, query).reply(batch).finish(0)
	require.Equal(t, `{"text":"a\nb","cursor":"one"}`+"\n"+`{"text":""}`+"\n", response().Body)
	require.EqualValues(t, 100, query.GetRequest().GetTail())

	response = a.meanwhile(web+":logs?since=15m&cursor=older", "Accept", "text/event-stream", "Last-Event-ID", "newer")
	a.attach(cluster, query).reply(batch).finish(pb.Failure_CLUSTER_DISCONNECTED)
	require.Regexp(t, `^id: one\ndata: .*\n\nid: \ndata: .*\n\nevent: error\ndata: .*CLUSTER_DISCONNECTED.*\n\n$`, response().Body)
	require.Equal(t, "newer", query.GetRequest().GetCursor())
	require.EqualValues(t, -1, query.GetRequest().GetTail())

	response = a.meanwhile(web + ":logs?tail=0")
	a.attach(cluster, query).finish(0)
	require.Equal(t, http.StatusOK, response().Code)

	for parameters, field := range map[string]string{
		"since=yesterday": "since", "since=-5m": "since", "since=9999-01-01T00:00:00Z": "since", "tail=10001": "tail", "tail=many": "tail",
		"previous=true&follow=true": "previous", "instance=../x": "instance", "cursor=kept.1": "cursor", "pod=x": "pod",
	} {
		a.get(web+":logs?"+parameters).Failed(t, http.StatusBadRequest, "INVALID_FIELD", field)
	}
}

func TestARevisionLeadsToItsPodsOrElseToItsCrash(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	cluster, query := a.connectWithTunnels(), new(pb.LogsQuery)
	a.settle(cluster, a.put(web, nginx), pb.AppServiceStatus_READY)
	a.settle(cluster, a.post(web+":scale", `{"replicas": 3}`).App(t), pb.AppServiceStatus_READY)
	a.settle(cluster, a.patch(web, `{"spec": {"image": "broken"}}`).App(t), pb.AppServiceStatus_FAILED,
		&pb.Problem{Reason: "CRASH_LOOP", Container: "web", LogTail: "starting\nno database\nexiting"})
	a.post(web+":rollback", "").App(t)
	read := func(parameters string, onNodes ...*pb.LogLine) (texts []string) {
		response := a.meanwhile(web + ":logs?" + parameters)
		if !strings.Contains(parameters, "kept.") {
			a.attach(cluster, query).reply(&pb.LogBatch{Lines: onNodes}).finish(0)
		}
		for text := range strings.Lines(response().Body) {
			line := new(pb.LogLine)
			testkit.Response{Code: http.StatusOK, Body: text}.Into(t, line)
			texts = append(texts, line.GetText())
		}
		return texts
	}

	require.Empty(t, read("revision=4"))
	require.ElementsMatch(t, []int32{1, 2, 4}, query.GetRevisions())
	require.Equal(t, []string{"starting", "no database", "exiting"}, read("revision=3&follow=true"))
	require.Equal(t, []int32{3}, query.GetRevisions())
	require.False(t, query.GetRequest().GetFollow())
	require.Equal(t, []string{"exiting"}, read("revision=3&cursor=kept.2"))
	require.Equal(t, []string{"exiting"}, read("revision=3&contains=ing&tail=1"))
	require.Empty(t, read("revision=3&container=proxy"))
	require.Equal(t, []string{"migrated", "exiting"}, read("revision=3&tail=1", &pb.LogLine{Task: "web-pre-deploy", Text: new("migrated")}))
	require.Equal(t, []string{"its own"}, read("revision=3", &pb.LogLine{Text: new("its own")}))
	a.get(web+":logs?revision=5").Failed(t, http.StatusNotFound, "NOT_FOUND")
}

// startCommand returns a function that waits for how the command ended.
func (a *api) startCommand(command ...string) func() error {
	ended := make(chan error, 1)
	go func() {
		_, err := a.RunCommand(testkit.Context(a.t), &pb.ExecRequest{Environment: "dev", AppServiceId: "web", Command: command}, client.Console{})
		ended <- err
	}()
	return func() error { return <-ended }
}

// admitCommand returns once the server has told the cluster to go ahead.
func (a *api) admitCommand(cluster reconciler) clusterEnd {
	end := a.attach(cluster, new(pb.ExecQuery))
	end.reply(&pb.ExecResponse{Message: &pb.ExecResponse_Started{Started: &pb.InstanceTarget{Instance: "web-1", Container: "web"}}})
	end.receive(new(pb.ExecInput))
	return end
}

func TestACommandIsOnRecordBeforeItRunsAndEndsWithTheRightToIt(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.put(web, nginx)
	token := a.issue(`{"role": "deployer", "environment": "dev"}`)
	cluster, deployer := a.connectWithTunnels(), a.as(token.GetSecret())
	allow := func(yes string) {
		a.patch("/v1/environments/dev", `{"policy": {"allowExec": `+yes+`}}`).Into(t, new(pb.Environment))
	}

	require.ErrorIs(t, deployer.startCommand("sh")(), client.ErrPolicyViolation)
	_, err := deployer.Forward(t.Context(), &pb.PortForwardRequest{Environment: "dev", AppServiceId: "web"}, nil)
	require.ErrorIs(t, err, client.ErrPolicyViolation)
	allow("true")
	for _, command := range [][]string{nil, {""}, {"a\x00"}, {"echo", strings.Repeat("x", 32<<10)}} {
		require.ErrorIs(t, deployer.startCommand(command...)(), client.ErrInvalidField)
	}

	ended := deployer.startCommand("mysql", "-phunter2")
	end := a.admitCommand(cluster)
	events := a.events(web, "type = EXEC")
	require.Len(t, events, 1)
	require.Equal(t, []string{"mysql", "-phunter2"}, events[0].GetCommand())
	require.Equal(t, "Ran mysql in container web of web-1.", events[0].GetSummary())
	require.Contains(t, events[0].GetActor(), token.GetName())
	viewer := a.as(a.issue(viewerOfDev).GetSecret())
	for _, path := range []string{web + "/events", "/v1/environments/dev/events", "/v1/environments/-/events"} {
		require.Contains(t, viewer.get(path).Body, "Ran mysql")
		require.NotContains(t, viewer.get(path).Body, "hunter2")
		require.Contains(t, deployer.get(path).Body, "hunter2")
	}

	allow("false")
	require.ErrorIs(t, ended(), client.ErrPolicyViolation)
	require.Error(t, end.closure())

	allow("true")
	ended = deployer.startCommand("sh")
	end = a.admitCommand(cluster)
	a.call(http.MethodDelete, "/v1/"+token.GetName(), "").Into(t, new(pb.Token))
	require.ErrorIs(t, ended(), client.ErrUnauthenticated)
	require.Error(t, end.closure())
}

func TestOneCallerHasOnlySoManySessions(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(web, nginx)
	cluster := a.connectWithTunnels()
	for range 100 {
		_, err := a.StreamLogs(testkit.Context(t), &pb.StreamLogsRequest{Environment: "dev", AppServiceId: "web", Follow: true})
		require.NoError(t, err)
		a.attach(cluster, new(pb.LogsQuery))
	}
	a.get(web+":logs").Failed(t, http.StatusTooManyRequests, "RATE_LIMITED")
	a.put(web, `{"spec": {"image": "nginx:2"}}`)
	require.Equal(t, "nginx:2", cluster.nextIntent().GetAppService().GetSpec().GetImage())
}
