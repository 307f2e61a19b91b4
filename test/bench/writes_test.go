// Package bench measures Berth beside a baseline in the same run.
package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/deploy/local/postgres/postgrestest"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/store"
	"berth.dev/berth/test/harness"
)

func TestMain(m *testing.M) { os.Exit(postgrestest.Run(m)) }

const (
	clients = 32
	// rounds alternate between the two sides, so that both meet the same noise.
	rounds = 10
	app    = `{"labels": {"team": "shop"}, "spec": {
		"image": "nginx:1.27", "replicas": 2,
		"ports": [{"name": "http", "containerPort": 80}],
		"env": [{"name": "DB", "valueFrom": {"secretKeyRef": {"name": "db", "key": "url"}}}],
		"resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
		"readinessProbe": {"httpGet": {"path": "/", "port": "http"}}}}`
)

// writer creates the app with an id, under a new idempotency key.
type writer func(ctx context.Context, id string) error

// BenchmarkKeyedCreates compares creates through a berthd process with one
// statement that writes the same five rows: app, revision, event, outbox and key.
func BenchmarkKeyedCreates(b *testing.B) {
	overGRPC, stored := throughBerth(b)
	direct := straightToPostgres(b, stored)
	var next atomic.Int64
	run := func(write writer, n int) time.Duration {
		end, started := next.Load()+int64(n), time.Now()
		group, ctx := errgroup.WithContext(b.Context())
		for range clients {
			group.Go(func() (err error) {
				for i := next.Add(1); i <= end && err == nil; i = next.Add(1) {
					err = write(ctx, fmt.Sprint("app-", i))
				}
				return err
			})
		}
		require.NoError(b, group.Wait())
		return time.Since(started)
	}
	run(overGRPC, 20*clients)
	run(direct, 20*clients)

	b.ResetTimer()
	var berth, postgres time.Duration
	each := max(b.N/rounds, 1)
	for range rounds {
		berth += run(overGRPC, each)
		postgres += run(direct, each)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(each*rounds)/berth.Seconds(), "grpc-writes/s")
	b.ReportMetric(float64(each*rounds)/postgres.Seconds(), "postgres-writes/s")
	b.ReportMetric(postgres.Seconds()/berth.Seconds(), "ratio")
}

// throughBerth also returns an app as the server stores it.
func throughBerth(b *testing.B) (writer, *pb.AppService) {
	dir := b.TempDir()
	require.NoError(b, harness.Build(dir, "../../cmd/berthd"))
	b.Setenv("BERTH_RATE_LIMIT", "0") // All clients share one token.
	server := harness.StartServer(b, filepath.Join(dir, "berthd"), postgrestest.NewDatabase(b))
	server.Call(http.MethodPost, "/v1/clusters?clusterId=local", "").Into(b, new(pb.Cluster))
	server.Call(http.MethodPost, "/v1/environments?environmentId=dev", `{"cluster": "local"}`).Into(b, new(pb.Environment))
	keepConnected(b, server)
	body := testkit.App(b, app)
	return func(ctx context.Context, id string) error {
		_, err := server.API.CreateAppService(ctx, &pb.CreateAppServiceRequest{Environment: "dev", AppServiceId: id, AppService: body, RequestId: rand.Text()})
		return err
	}, server.Call(http.MethodPut, "/v1/environments/dev/appServices/sample", app).App(b)
}

// keepConnected takes every intent and sends heartbeats, as a reconciler would.
// A silent cluster would have the server mark each app UNKNOWN mid-run.
func keepConnected(b *testing.B, server *harness.Server) {
	stream, err := harness.Dial(b, server.GRPC).Sync(b.Context())
	require.NoError(b, err)
	require.NoError(b, stream.Send(&pb.SyncRequest{Message: &pb.SyncRequest_Hello{Hello: &pb.Hello{Cluster: "local"}}}))
	go func() {
		for err := error(nil); err == nil; {
			_, err = stream.Recv()
		}
	}()
	go func() {
		for range time.Tick(5 * time.Second) {
			if stream.Send(new(pb.SyncRequest)) != nil {
				return
			}
		}
	}()
}

func straightToPostgres(b *testing.B, stored *pb.AppService) writer {
	database := postgrestest.NewDatabase(b)
	require.NoError(b, store.Migrate(b.Context(), database))
	config, err := pgxpool.ParseConfig(database)
	require.NoError(b, err)
	config.MaxConns = clients
	pool, err := pgxpool.NewWithConfig(b.Context(), config)
	require.NoError(b, err)
	b.Cleanup(pool.Close)
	_, err = pool.Exec(b.Context(), `
		insert into clusters (id, etag, resource) values ('local', '', '');
		insert into environments (id, etag, resource, cluster, namespace) values ('dev', '', '', 'local', 'dev')`)
	require.NoError(b, err)

	resource, err := proto.Marshal(stored)
	require.NoError(b, err)
	spec, err := proto.Marshal(stored.GetSpec())
	require.NoError(b, err)
	digest, event := make([]byte, 32), make([]byte, 250) // Their usual sizes.
	return func(ctx context.Context, id string) error {
		_, err := pool.Exec(ctx, `
			with app as (
				insert into app_services (environment, id, uid, version, resource, silent, labels, image, state)
				values ('dev', $1, $2, 1, $3, false, '{"team": "shop"}', 'nginx:1.27', 'PENDING')),
			revision as (insert into revisions (uid, generation, spec, author, create_time) values ($2, 1, $4, 'admin', now())),
			event as (
				insert into events (id, environment, resource, type, actor, create_time, event)
				values ($2, 'dev', 'environments/dev/appServices/' || $1, 'CREATED', 'admin', now(), $7)),
			change as (insert into outbox (cluster, environment, id, uid, gone) values ('local', 'dev', $1, $2, false))
			insert into idempotency_keys (caller, key, digest, response, expire_time) values ('admin', $5, $6, $3, now() + interval '1 day')`,
			id, [16]byte(uuid.Must(uuid.NewV7())), resource, spec, rand.Text(), digest, event)
		return err
	}
}
