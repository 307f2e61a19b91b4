package cli_test

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/server"
	"berth.dev/berth/store"
)

func TestMain(m *testing.M) {
	// The contexts of whoever runs the tests must play no part.
	_ = os.Setenv("BERTH_CONFIG", os.DevNull)
	if os.Getenv(asBerth) != "" {
		os.Exit(runAsBerth())
	}
	os.Exit(postgrestest.Run(m))
}

const web = "name: web\nspec:\n  image: nginx:1.27\n"

// berth is a real server with environments dev and prod, and no reconciler but the test.
type berth struct {
	t       *testing.T
	address string
	api     *client.Client
	sync    pb.SyncService_SyncClient
}

// serve starts a server, and returns its gRPC address.
func serve(t *testing.T, secure *tls.Config) string {
	t.Helper()
	return serveWith(t, server.Config{TLS: secure, NoAuth: true})
}

func serveWith(t *testing.T, config server.Config) string {
	t.Helper()
	db, err := store.Open(t.Context(), store.Config{URL: postgrestest.NewDatabase(t) + "&pool_max_conns=4", Silence: time.Hour})
	require.NoError(t, err)
	t.Cleanup(db.Close)
	config.Store, config.REST, config.GRPC = db, listen(t), listen(t)
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(t.Context(), config) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	return config.GRPC.Addr().String()
}

func startBerth(t *testing.T) *berth {
	t.Helper()
	b := &berth{t: t, address: serve(t, nil)}
	var err error
	b.api, err = client.New(client.Config{Server: b.address})
	require.NoError(t, err)
	t.Cleanup(func() { _ = b.api.Close() })
	_, err = b.api.CreateCluster(t.Context(), &pb.CreateClusterRequest{ClusterId: "local", Cluster: new(pb.Cluster)})
	require.NoError(t, err)
	for id, policy := range map[string]*pb.Policy{"dev": nil, "prod": {MinReplicas: new(int32(2))}} {
		_, err = b.api.CreateEnvironment(t.Context(), &pb.CreateEnvironmentRequest{
			EnvironmentId: id, Environment: &pb.Environment{Cluster: "local", Policy: policy},
		})
		require.NoError(t, err)
	}

	b.sync, err = b.api.Sync(t.Context())
	require.NoError(t, err)
	require.NoError(t, b.sync.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Hello{Hello: &pb.Hello{Cluster: "local"}}}))
	_, err = b.sync.Recv()
	require.NoError(t, err)
	return b
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return listener
}

// result is how a command ended.
type result struct {
	code     exit.Code
	out, err string
}

func run(ctx context.Context, stdin string, args ...string) result {
	var out, err strings.Builder
	code := cli.Run(ctx, args, cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &err})
	return result{code, out.String(), err.String()}
}

// start runs a command line in the background. The function that it returns
// waits for the end and checks the exit code.
func (b *berth) start(line, stdin string) func(exit.Code) result {
	done := make(chan result, 1)
	go func() {
		done <- run(b.t.Context(), stdin, append([]string{"--server", b.address}, strings.Fields(line)...)...)
	}()
	return func(want exit.Code) result {
		b.t.Helper()
		r := <-done
		require.Equal(b.t, want, r.code, "berth %s\n%s%s", line, r.out, r.err)
		return r
	}
}

// ok runs a command that must succeed, and returns its output.
func (b *berth) ok(line, stdin string) string {
	b.t.Helper()
	return b.start(line, stdin)(exit.Success).out
}

// fails runs a command that must end with code, and returns its error.
func (b *berth) fails(code exit.Code, line, stdin string) string {
	b.t.Helper()
	return b.start(line, stdin)(code).err
}

// nextIntent returns the next write that reaches the cluster.
func (b *berth) nextIntent() *pb.AppService {
	b.t.Helper()
	for {
		response, err := b.sync.Recv()
		require.NoError(b.t, err)
		if intent := response.GetIntent(); intent != nil {
			return intent.GetAppService()
		}
	}
}

func (b *berth) reportState(app *pb.AppService, state pb.AppServiceStatus_State, ready int32, problems ...*pb.Problem) {
	b.report(&pb.AppReport{Name: app.GetName(), Uid: app.GetUid(), News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{
		State: state, ObservedGeneration: new(app.GetGeneration()), Problems: problems,
		Replicas: &pb.ReplicaCounts{Desired: new(int32(2)), Ready: &ready},
	}}})
}

func (b *berth) reportGone(app *pb.AppService) {
	b.report(&pb.AppReport{Name: app.GetName(), Uid: app.GetUid(), News: &pb.AppReport_Gone{Gone: true}})
}

func (b *berth) report(news *pb.AppReport) {
	b.t.Helper()
	require.NoError(b.t, b.sync.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Report{Report: &pb.Report{Apps: []*pb.AppReport{news}}}}))
}
