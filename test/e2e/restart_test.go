package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

// Every write creates an app. So one that took effect twice would be refused, and
// no later change can make up for an event that a watcher missed.
func TestARollingRestartLosesNoWriteAndNoWatchersPlace(t *testing.T) {
	s := newNamespace(t)
	database := postgrestest.NewDatabase(t)
	start := func() *harness.Server { return harness.StartServer(t, program("berthd"), database, "--rate-limit=0") }
	servers := []*harness.Server{start(), start()}
	s.server = servers[0]
	s.register()
	// A watch that began with a listing might rightly send an app twice.
	var empty pb.ListAppServicesResponse
	s.server.Call(http.MethodGet, apps, "").Into(t, &empty)

	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var writing sync.WaitGroup
	var enough atomic.Bool
	defer writing.Wait()
	defer enough.Store(true)

	var acknowledged ledger
	var balancers []balancer
	var writers []*atomic.Int64
	var watchers []*resumingWatcher
	for _, server := range servers {
		b := balancer{testkit.NewProxy(t, ""), testkit.NewProxy(t, "")}
		b.sendTo(server)
		api, watcher := harness.Dial(t, b.grpc.Address()), new(resumingWatcher)
		balancers, watchers = append(balancers, b), append(watchers, watcher)
		running.Go(func() { watcher.follow(ctx, t, api, empty.GetCursor()) })
		for _, create := range []creator{overGRPC(t, api), overGRPC(t, api), overREST(t, b.rest), overREST(t, b.rest)} {
			prefix, made := fmt.Sprint("w", len(writers), "-"), new(atomic.Int64)
			writers = append(writers, made)
			writing.Go(func() {
				for ; !enough.Load() && !t.Failed(); made.Add(1) {
					app, err := create(fmt.Sprint(prefix, made.Load()))
					assert.NoError(t, err)
					acknowledged.add(app)
				}
			})
		}
	}
	awaitProgress := func() {
		for _, made := range writers {
			before := made.Load()
			testkit.Eventually(t, func(c *assert.CollectT) { require.True(c, made.Load() > before+10 || t.Failed()) })
		}
		for _, watcher := range watchers {
			before := len(watcher.seen.all())
			testkit.Eventually(t, func(c *assert.CollectT) { require.True(c, len(watcher.seen.all()) > before || t.Failed()) })
		}
	}

	for next := range servers {
		awaitProgress()
		for _, b := range balancers {
			b.sendTo(servers[1-next])
		}
		servers[next].Stop()
		servers[next] = start()
	}
	awaitProgress()
	enough.Store(true)
	writing.Wait()
	require.False(t, t.Failed())

	var stored ledger
	for app, err := range servers[0].API.Apps(ctx, &pb.ListAppServicesRequest{Environment: "dev", PageSize: 1000}) {
		require.NoError(t, err)
		stored.add(app)
	}
	require.Equal(t, acknowledged.all(), stored.all())
	for _, watcher := range watchers {
		testkit.Eventually(t, func(c *assert.CollectT) { require.Equal(c, len(stored.all()), len(watcher.seen.all())) })
		require.Equal(t, stored.all(), watcher.seen.all())
		require.Positive(t, watcher.moves.Load(), "the watcher was never told to move")
	}
}

// balancer is like a Service: it sends new connections to a server, and leaves open ones alone.
type balancer struct{ grpc, rest *testkit.Proxy }

func (b balancer) sendTo(server *harness.Server) {
	b.grpc.Retarget(server.GRPC)
	b.rest.Retarget(strings.TrimPrefix(server.REST, "http://"))
}

// ledger holds the etags of apps.
type ledger struct {
	mu    sync.Mutex
	etags map[string]string
}

func (l *ledger) add(app *pb.AppService) (isNew bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.etags == nil {
		l.etags = map[string]string{}
	}
	_, known := l.etags[app.GetName()]
	l.etags[app.GetName()] = app.GetEtag()
	return !known
}

func (l *ledger) all() map[string]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.etags)
}

type creator func(id string) (*pb.AppService, error)

func overGRPC(t *testing.T, api *client.Client) creator {
	return func(id string) (*pb.AppService, error) {
		return api.CreateAppService(t.Context(), &pb.CreateAppServiceRequest{
			Environment: "dev", AppServiceId: id, AppService: &pb.AppService{Spec: &pb.AppServiceSpec{Image: "nginx"}},
		})
	}
}

// overREST tries again only if a connection closes under it, as an idle one may. No answer may be an error.
func overREST(t *testing.T, front *testkit.Proxy) creator {
	return func(id string) (*pb.AppService, error) {
		send := func() (testkit.Response, error) {
			return testkit.Do(testkit.Request(t, http.MethodPost, "http://"+front.Address()+apps+"?appServiceId="+id,
				`{"spec": {"image": "nginx"}}`, "Authorization", "Bearer "+harness.Token, "Idempotency-Key", id))
		}
		response, err := send()
		if err != nil {
			response, err = send()
		}
		if err != nil || response.Code != http.StatusOK {
			return nil, fmt.Errorf("create %s: %d %s, %w", id, response.Code, response.Body, err)
		}
		app := new(pb.AppService)
		return app, protojson.Unmarshal([]byte(response.Body), app)
	}
}

// resumingWatcher does without [client.Client.Watch], which would cover up a lost place by listing again.
type resumingWatcher struct {
	seen  ledger
	moves atomic.Int32
}

func (w *resumingWatcher) follow(ctx context.Context, t *testing.T, api *client.Client, cursor string) {
	request := &pb.WatchAppServicesRequest{Environment: "dev", Cursor: cursor}
	for {
		stream, err := api.WatchAppServices(ctx, request)
		for err == nil {
			var event *pb.WatchAppServicesResponse
			if event, err = stream.Recv(); err == nil {
				request.Cursor = event.GetCursor()
				// The only other change is to UNKNOWN, as the cluster never connects.
				if app := event.GetAppService(); app != nil && !w.seen.add(app) {
					assert.Equal(t, pb.AppServiceStatus_UNKNOWN, app.GetStatus().GetState(), "%s came twice", app.GetName())
				}
			}
		}
		if ctx.Err() != nil || !assert.ErrorIs(t, err, client.ErrUnavailable) || !new(client.Backoff).Wait(ctx, nil) {
			return
		}
		if client.Reason(err) == pb.Failure_SHUTTING_DOWN {
			w.moves.Add(1)
		}
	}
}
