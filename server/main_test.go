package server_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/server"
	"berth.dev/berth/store"
)

func TestMain(m *testing.M) { os.Exit(postgrestest.Run(m)) }

const (
	apps  = "/v1/environments/dev/appServices"
	web   = apps + "/web"
	nginx = `{"spec": {"image": "nginx:1.27"}}`
)

// api is a running server with cluster "local" and environment "dev".
type api struct {
	*client.Client
	t          *testing.T
	rest, grpc string
	stop       func()
	// token is what call sends, unless it is given another.
	token    string
	database string
}

func listen(t *testing.T) net.Listener {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return listener
}

// serve starts a server that asks for token, unless that is empty.
func serve(t *testing.T, token string, options ...func(*server.Config)) *api {
	t.Helper()
	a := serveOn(t, postgrestest.NewDatabase(t), token, options...)
	_, err := a.CreateCluster(t.Context(), &pb.CreateClusterRequest{ClusterId: "local"})
	require.NoError(t, err)
	_, err = a.CreateEnvironment(t.Context(), &pb.CreateEnvironmentRequest{EnvironmentId: "dev", Environment: &pb.Environment{Cluster: "local"}})
	require.NoError(t, err)
	return a
}

// serveOn starts a server on a database, and registers nothing.
func serveOn(t *testing.T, database, token string, options ...func(*server.Config)) *api {
	t.Helper()
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	db, err := store.Open(t.Context(), store.Config{
		URL: database, Log: log, Bookmark: 100 * time.Millisecond, Poll: 200 * time.Millisecond, Silence: time.Hour, Keys: keysOf(t, database),
	})
	require.NoError(t, err)
	t.Cleanup(db.Close)

	config := server.Config{
		Store: db, REST: listen(t), GRPC: listen(t), AdminToken: token, NoAuth: token == "", Recheck: 100 * time.Millisecond, Log: log,
	}
	for _, option := range options {
		option(&config)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- server.Serve(ctx, config) }()
	a := &api{t: t, rest: "http://" + config.REST.Addr().String(), grpc: config.GRPC.Addr().String(), token: token, database: database}
	a.stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-done)
	})
	t.Cleanup(a.stop)
	a.Client = dial(t, client.Config{Server: a.grpc, Token: token})
	return a
}

func dial(t *testing.T, config client.Config) *client.Client {
	c, err := client.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (a *api) call(method, path, body string, headers ...string) testkit.Response {
	a.t.Helper()
	if a.token != "" {
		headers = append([]string{"Authorization", "Bearer " + a.token}, headers...)
	}
	return testkit.Call(a.t, method, a.rest+path, body, headers...)
}

// as returns the same server, as the holder of a token sees it.
func (a *api) as(token string) *api {
	other := *a
	other.token, other.Client = token, dial(a.t, client.Config{Server: a.grpc, Token: token, RetryFor: time.Nanosecond})
	return &other
}

// issue creates a token with grants, given as JSON objects.
func (a *api) issue(grants string) *pb.Token {
	a.t.Helper()
	token := new(pb.Token)
	a.post("/v1/tokens", `{"displayName": "ci", "grants": [`+grants+`]}`).Into(a.t, token)
	return token
}

func (a *api) addEnvironment(id, labels string) {
	a.t.Helper()
	a.post("/v1/environments?environmentId="+id, `{"cluster": "local", "labels": {`+labels+`}}`).Into(a.t, new(pb.Environment))
}

func (a *api) get(path string) testkit.Response {
	a.t.Helper()
	return a.call(http.MethodGet, path, "")
}

func (a *api) post(path, body string) testkit.Response {
	a.t.Helper()
	return a.call(http.MethodPost, path, body)
}

func (a *api) patch(path, body string) testkit.Response {
	a.t.Helper()
	return a.call(http.MethodPatch, path, body)
}

func (a *api) put(path, body string) *pb.AppService {
	a.t.Helper()
	return a.call(http.MethodPut, path, body).App(a.t)
}

// reconciler speaks Sync for cluster "local".
type reconciler struct {
	t      *testing.T
	stream pb.SyncService_SyncClient
}

func (a *api) connect() reconciler { return a.connectAs(&pb.Hello{Cluster: "local"}) }

func (a *api) connectAs(hello *pb.Hello) reconciler {
	stream, err := a.Sync(testkit.Context(a.t))
	require.NoError(a.t, err)
	require.NoError(a.t, stream.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Hello{Hello: hello}}))
	return reconciler{a.t, stream}
}

func (r reconciler) send(app *pb.AppService, report *pb.AppReport) {
	report.Name, report.Uid = app.GetName(), app.GetUid()
	require.NoError(r.t, r.stream.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Report{Report: &pb.Report{Apps: []*pb.AppReport{report}}}}))
}

func (r reconciler) report(app *pb.AppService, state pb.AppServiceStatus_State) {
	r.send(app, &pb.AppReport{News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{State: state, ObservedGeneration: new(app.GetGeneration())}}})
}

func (r reconciler) confirm(app *pb.AppService) {
	r.send(app, &pb.AppReport{News: &pb.AppReport_Gone{Gone: true}})
}

func (r reconciler) nextIntent() *pb.Intent {
	for {
		response, err := r.stream.Recv()
		require.NoError(r.t, err)
		if response.GetIntent() != nil {
			return response.GetIntent()
		}
	}
}
