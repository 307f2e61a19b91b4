package server_test

import (
	"bufio"
	"iter"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

// lines opens a REST watch and returns a function that reads its next line.
func (a *api) lines(query, contentType string, headers ...string) func() string {
	response, err := http.DefaultClient.Do(testkit.Request(a.t, http.MethodGet, a.rest+apps+":watch"+query, "", headers...))
	require.NoError(a.t, err)
	a.t.Cleanup(func() { _ = response.Body.Close() })
	require.Equal(a.t, contentType, response.Header.Get("Content-Type"))
	scanner := bufio.NewScanner(response.Body)
	return func() string {
		require.True(a.t, scanner.Scan(), "the stream ended: %v", scanner.Err())
		return scanner.Text()
	}
}

func parseEvent(t *testing.T, line string) *pb.WatchAppServicesResponse {
	event := new(pb.WatchAppServicesResponse)
	require.NoError(t, protojson.Unmarshal([]byte(line), event), line)
	return event
}

func TestWatchAsJSONLines(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	a.put(apps+"/other", nginx)
	app := a.put(web, nginx)
	next := a.lines("?appService=web", "application/x-ndjson")
	testkit.EqualProto(t, app, parseEvent(t, next()).GetAppService())

	a.stop()
	line := next()
	for !strings.HasPrefix(line, `{"error"`) {
		require.NotContains(t, line, "other")
		line = next()
	}
	require.Contains(t, line, "SHUTTING_DOWN")
}

func TestServerSentEventsResumeByLastEventID(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	read := func(next func() string) *pb.WatchAppServicesResponse {
		id, data, blank := next(), next(), next()
		event := parseEvent(t, strings.TrimPrefix(data, "data: "))
		require.Equal(t, "id: "+event.GetCursor(), id)
		require.Empty(t, blank)
		return event
	}
	change := func(next func() string) *pb.WatchAppServicesResponse {
		for {
			if event := read(next); event.GetType() != pb.WatchAppServicesResponse_BOOKMARK {
				return event
			}
		}
	}
	const sse = "text/event-stream"
	stream := a.lines("", sse, "Accept", sse)
	start := read(stream)
	require.Equal(t, pb.WatchAppServicesResponse_BOOKMARK, start.GetType())
	a.put(apps+"/seen", nginx)
	seen := change(stream)

	missed := a.put(web, `{"annotations": {"a": "\n\ndata: forged\n\n"}, "spec": {"image": "a"}}`)
	resumed := a.lines("?cursor="+start.GetCursor(), sse, "Accept", sse+", */*", "Last-Event-ID", seen.GetCursor())
	testkit.EqualProto(t, missed, change(resumed).GetAppService())
}

func TestACursorFromAnotherDatabaseHasExpired(t *testing.T) {
	t.Parallel()
	var list pb.ListAppServicesResponse
	serve(t, "").get(apps).Into(t, &list)
	serve(t, "").get(apps+":watch?cursor="+list.GetCursor()).Failed(t, http.StatusGone, "CURSOR_EXPIRED")
}

func TestAWatchOutlivesAnIdleProxyAndACutConnection(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	proxy := testkit.NewProxy(t, a.grpc)
	proxy.IdleLimit = 2 * time.Second
	pull, stop := iter.Pull2(dial(t, client.Config{Server: proxy.Address()}).Watch(testkit.Context(t), &pb.WatchAppServicesRequest{Environment: "dev"}))
	defer stop()
	next := func() *pb.WatchAppServicesResponse {
		event, err, _ := pull()
		require.NoError(t, err)
		return event
	}
	change := func() *pb.AppService {
		for {
			if app := next().GetAppService(); app != nil {
				return app
			}
		}
	}
	// Fifty bookmarks take more than twice the idle limit.
	for range 50 {
		require.Equal(t, pb.WatchAppServicesResponse_BOOKMARK, next().GetType())
	}
	testkit.EqualProto(t, a.put(apps+"/before", nginx), change())
	require.Equal(t, 1, proxy.Count(""), "the connection was never dropped")

	proxy.Retarget("")
	proxy.Cut()
	during := a.put(apps+"/during", nginx)
	proxy.Retarget(a.grpc)
	testkit.EqualProto(t, during, change())
}

func TestTheClientRetriesALostReplyWithTheSameKey(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	proxy := testkit.NewProxy(t, a.grpc)
	c := dial(t, client.Config{Server: proxy.Address()})
	_, err := c.GetEnvironment(t.Context(), &pb.GetEnvironmentRequest{EnvironmentId: "dev"})
	require.NoError(t, err)

	proxy.DropReplies()
	go func() {
		for event, err := range a.Watch(t.Context(), &pb.WatchAppServicesRequest{Environment: "dev"}) {
			if err != nil || event.GetAppService() != nil {
				proxy.Cut()
				return
			}
		}
	}()
	created, err := c.CreateAppService(testkit.Context(t), &pb.CreateAppServiceRequest{Environment: "dev", AppServiceId: "web", AppService: testkit.App(t, nginx)})
	require.NoError(t, err, "a second write would have been ALREADY_EXISTS")
	testkit.EqualProto(t, a.get(web).App(t), created)
	require.Equal(t, 2, proxy.Count(""))
}
