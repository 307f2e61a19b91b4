package e2e

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

func logsOf(id string, request *pb.StreamLogsRequest) *pb.StreamLogsRequest {
	request.Environment, request.AppServiceId = "dev", id
	return request
}

// logs reads a stream that ends by itself.
func (s *stack) logs(id string, request *pb.StreamLogsRequest) (lines []*pb.LogLine) {
	s.t.Helper()
	for line, err := range s.server.API.Logs(testkit.Context(s.t), logsOf(id, request)) {
		require.NoError(s.t, err)
		lines = append(lines, line)
	}
	return lines
}

func textsOf(lines []*pb.LogLine) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.GetText()+line.GetNotice())
	}
	return texts
}

// follower keeps all that a follow has yielded.
type follower struct {
	t     *testing.T
	mu    sync.Mutex
	lines []*pb.LogLine
}

func startFollowing(t *testing.T, api *client.Client, id string) *follower {
	f, done := &follower{t: t}, make(chan struct{})
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer close(done)
		for line, err := range api.Logs(ctx, logsOf(id, &pb.StreamLogsRequest{Follow: true})) {
			if ctx.Err() != nil || !assert.NoError(t, err) {
				return
			}
			f.mu.Lock()
			f.lines = append(f.lines, line)
			f.mu.Unlock()
		}
	}()
	t.Cleanup(func() {
		stop()
		<-done
	})
	return f
}

func (f *follower) all() []*pb.LogLine {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.lines)
}

// awaitMore waits until some pods of a revision have each yielded two more lines.
func (f *follower) awaitMore(revision int32, pods int) {
	f.t.Helper()
	known := len(f.all())
	testkit.Eventually(f.t, func(c *assert.CollectT) {
		counts, enough := map[string]int{}, 0
		for _, line := range f.all()[known:] {
			if counts[line.GetInstance()]++; line.GetRevision() == revision && counts[line.GetInstance()] == 2 {
				enough++
			}
		}
		require.GreaterOrEqual(c, enough, pods)
	})
}

var numberedLine = regexp.MustCompile(`^simulated line (\d+)$`)

// requireWhole requires that each run's lines count up from its start, and returns how many runs there were.
func requireWhole(t *testing.T, lines []*pb.LogLine) (runs int) {
	t.Helper()
	next := map[string]int{}
	for _, line := range lines {
		require.Empty(t, line.GetNotice())
		if strings.HasPrefix(line.GetText(), "starting up") {
			next[line.GetInstance()] = 1
			runs++
		} else if match := numberedLine.FindStringSubmatch(line.GetText()); match != nil {
			require.Equal(t, strconv.Itoa(next[line.GetInstance()]), match[1], line.GetInstance())
			next[line.GetInstance()]++
		}
	}
	return runs
}

func TestAFollowLosesAndRepeatsNothingThroughARolloutAndTheLossOfEitherServer(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app:1"}`)
	callers := harness.StartServer(t, program("berthd"), s.database)
	entrance := testkit.NewProxy(t, callers.GRPC)
	f := startFollowing(t, harness.Dial(t, entrance.Address()), "web")
	f.awaitMore(1, 2)

	callers.Kill()
	callers = harness.StartServer(t, program("berthd"), s.database)
	entrance.Retarget(callers.GRPC)
	f.awaitMore(1, 2)

	s.deploy("web", `{"image": "app:2"}`)
	f.awaitMore(2, 2)
	// A cut would mark the end of an old pod's log as unknown, until a line has shown that it was read.
	testkit.Eventually(t, func(c *assert.CollectT) { require.Len(c, s.instances("web"), 2) })
	f.awaitMore(2, 2)

	s.server.Kill()
	s.startServer()
	f.awaitMore(2, 2)
	s.reconciler.Stop()
	s.startReconciler()
	f.awaitMore(2, 2)
	require.Equal(t, 4, requireWhole(t, f.all()))
}

func TestACrashCanBeReadWhileItLastsAndAfterItsRollback(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app:1", "replicas": 1}`)
	require.Empty(t, s.logs("web", &pb.StreamLogsRequest{Previous: true}))
	f := startFollowing(t, s.server.API, "web")
	f.awaitMore(1, 1)
	before := s.logs("web", &pb.StreamLogsRequest{Tail: new(int32(1))})

	s.patch("web", `{"image": "app:sim-crash"}`)
	s.wait("web", "", "FAILED")
	const lastWords = "simulated crash: the image tag is sim-crash"
	crash := s.logs("web", &pb.StreamLogsRequest{Previous: true})
	require.Contains(t, textsOf(crash), lastWords)
	require.EqualValues(t, 2, crash[0].GetRevision())
	testkit.Eventually(t, func(c *assert.CollectT) {
		require.GreaterOrEqual(c, strings.Count(strings.Join(textsOf(f.all()), "\n"), lastWords), 2)
	})
	requireWhole(t, f.all())
	during := s.logs("web", &pb.StreamLogsRequest{Cursor: before[0].GetCursor()})
	require.Contains(t, textsOf(during), lastWords)
	require.True(t, slices.IsSortedFunc(during, func(a, b *pb.LogLine) int { return a.GetTime().AsTime().Compare(b.GetTime().AsTime()) }))

	s.call(http.MethodPost, "web:rollback", "")
	testkit.Eventually(t, func(c *assert.CollectT) { require.Len(c, s.instances("web"), 1) })
	require.Contains(t, textsOf(s.logs("web", &pb.StreamLogsRequest{Revision: 2})), lastWords)
	require.NotEmpty(t, s.logs("web", &pb.StreamLogsRequest{Revision: 3}), "the rollback runs the pod of revision 1")
	require.Contains(t, s.logs("web", &pb.StreamLogsRequest{Cursor: during[len(during)-1].GetCursor()})[0].GetNotice(), "was removed")
}

func TestACrashsLastLinesComeFromItsLogIfThePodsStatusLacksThem(t *testing.T) {
	s := newStack(t)
	s.patchEnvironment(`{"policy": {"allowPodPatch": true}}`)
	s.setDB("no-such-password")
	// A simulated container logs its command.
	s.apply("web", `{"image": "app:sim-crash", "replicas": 1, "command": ["connect", "no-such-password"],
		"env": [{"name": "URL", "valueFrom": {"secretKeyRef": {"name": "db", "key": "url"}}}],
		"podPatch": {"containers": [{"name": "web", "terminationMessagePolicy": "File"}]}}`)
	tail := s.wait("web", "", "FAILED").GetProblems()[0].GetLogTail()
	require.Regexp(t, "^starting up: this is a simulated .*connect(.|\n)*\nsimulated crash", tail)
	require.NotContains(t, tail, "no-such-password")
	require.NotContains(t, s.kubectl("get", "appservice,events", "-o", "yaml"), "simulated crash")
}

func TestLinesAreChosenAndCutAsAsked(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app:sim-noisy", "replicas": 1, "sidecars": [{"name": "proxy", "image": "proxy:1"}]}`)
	var lines []*pb.LogLine
	testkit.Eventually(t, func(c *assert.CollectT) {
		lines = s.logs("web", &pb.StreamLogsRequest{Container: "proxy"})
		require.GreaterOrEqual(c, len(lines), 4)
	})
	pod := lines[0].GetInstance()
	require.Len(t, s.logs("web", &pb.StreamLogsRequest{Tail: new(int32(2))}), 4)
	require.Empty(t, s.logs("web", &pb.StreamLogsRequest{Tail: new(int32(0))}))
	require.Equal(t, "simulated line 2", s.logs("web", &pb.StreamLogsRequest{Container: "proxy", Since: lines[2].GetTime().AsTime().Format(time.RFC3339Nano)})[0].GetText())
	require.Equal(t, textsOf(lines[:1]), textsOf(s.logs("web", &pb.StreamLogsRequest{Container: "proxy", Contains: "starting", Tail: new(int32(1))})))
	require.Empty(t, s.logs("web", &pb.StreamLogsRequest{Container: "proxy", Contains: "line", Tail: new(int32(0))}))

	noisy := s.logs("web", &pb.StreamLogsRequest{Container: "web", Instance: pod})
	require.True(t, noisy[1].GetTruncated())
	require.Len(t, noisy[1].GetText(), 16<<10)
	require.Equal(t, "simulated binary \x00\uFFFD", noisy[2].GetText())
	for _, query := range []string{"container=nothing", "instance=nothing", "task=nothing"} {
		s.server.Call(http.MethodGet, apps+"/web:logs?"+query, "").Failed(t, http.StatusNotFound, "NOT_FOUND")
	}
	s.server.Call(http.MethodGet, apps+"/web:logs?cursor=nonsense", "").Failed(t, http.StatusBadRequest, "INVALID_FIELD")
}

func TestAFollowOfATaskWaitsForItsPodAndEndsWithIt(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app:1", "replicas": 1, "jobs": [{"name": "report", "schedule": "0 0 1 1 *", "command": ["sleep", "2"]}]}`)
	stream, err := s.server.API.StreamLogs(testkit.Context(t), logsOf("web", &pb.StreamLogsRequest{Task: "now", Follow: true}))
	require.NoError(t, err)
	bookmark, err := stream.Recv()
	require.NoError(t, err)
	require.Nil(t, bookmark.Text)

	s.kubectl("create", "job", "now", "--from=cronjob/web-report")
	lines := s.logs("web", &pb.StreamLogsRequest{Task: "now", Follow: true, Cursor: bookmark.GetCursor()})
	require.Equal(t, 1, requireWhole(t, lines))
	require.Contains(t, textsOf(lines), "simulated line 2")
	require.True(t, slices.ContainsFunc(s.instances("web"), func(i *pb.Instance) bool {
		return i.GetName() == lines[0].GetInstance() && i.GetRole() == "task" && i.GetTask() == "now" && i.GetState() == pb.Instance_SUCCEEDED
	}))
}

func TestAReaderThatStopsHoldsUpNothingElse(t *testing.T) {
	s := newStack(t)
	s.deploy("flood", `{"image": "app:sim-flood", "replicas": 1}`)
	api, err := client.New(client.Config{Server: s.server.GRPC, Token: harness.Token, StreamWindow: 64 << 10})
	require.NoError(t, err)
	defer api.Close()
	stalled, err := api.StreamLogs(testkit.Context(t), logsOf("flood", &pb.StreamLogsRequest{Follow: true, Tail: new(int32(-1))}))
	require.NoError(t, err)
	first, err := stalled.Recv()
	require.NoError(t, err)

	s.deploy("web", `{"image": "app:1", "replicas": 1}`)
	require.NotEmpty(t, s.logs("web", new(pb.StreamLogsRequest)))
	// This is more than all the buffers on the way can hold.
	lines := []*pb.LogLine{first}
	for range 20_000 {
		line, err := stalled.Recv()
		require.NoError(t, err)
		lines = append(lines, line)
	}
	require.Equal(t, "simulated line 20000", lines[20_000].GetText())
}

func TestLogStreamsHaveLimits(t *testing.T) {
	s := newStack(t)
	var sidecars []string
	for i := range 9 {
		sidecars = append(sidecars, `{"name": "c`+strconv.Itoa(i)+`", "image": "proxy:1"}`)
	}
	// No node takes these pods, which spares the control plane.
	s.apply("web", `{"image": "app:1", "replicas": 21, "nodeSelector": {"no": "node"}, "sidecars": [`+strings.Join(sidecars, ",")+`]}`)
	testkit.Eventually(t, func(c *assert.CollectT) { require.Len(c, s.instances("web"), 21) })
	refusal := s.server.Call(http.MethodGet, apps+"/web:logs", "")
	refusal.Failed(t, http.StatusRequestEntityTooLarge, "TOO_LARGE")
	require.Contains(t, refusal.Body, "210 containers")

	ctx, hangUp := context.WithCancel(testkit.Context(t))
	defer hangUp()
	for range 400 / 21 {
		stream, err := s.server.API.StreamLogs(ctx, logsOf("web", &pb.StreamLogsRequest{Follow: true, Container: "web"}))
		require.NoError(t, err)
		_, err = stream.Recv()
		require.NoError(t, err)
	}
	another := func() testkit.Response { return s.server.Call(http.MethodGet, apps+"/web:logs?container=web", "") }
	another().Failed(t, http.StatusTooManyRequests, "RATE_LIMITED")
	hangUp()
	testkit.Eventually(t, func(c *assert.CollectT) { require.Equal(c, http.StatusOK, another().Code) })
}
