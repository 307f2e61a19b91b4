package store

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/store/internal/pg"
)

func TestASilentDatabaseFailsCallsWithoutBeingAsked(t *testing.T) {
	t.Parallel()
	database, err := url.Parse(postgrestest.NewDatabase(t))
	require.NoError(t, err)
	postgres := database.Host
	proxy := testkit.NewProxy(t, postgres)
	database.Host = proxy.Address()
	s := open(t, Config{URL: database.String()})
	register(t, s, "local", "dev")
	put(t, s, dev("web"), withImage("1"))

	// It takes connections, and never answers.
	void, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer void.Close()
	proxy.Retarget(void.Addr().String())
	proxy.Freeze("")
	testkit.Eventually(t, func(c *assert.CollectT) {
		_, err := s.GetApp(t.Context(), dev("web"))
		require.ErrorIs(c, err, ErrUnavailable)
		require.ErrorContains(c, err, "it has stopped answering")
	})
	_, err = s.WriteApp(t.Context(), Write{}, dev("web"), withImage("2"))
	require.ErrorContains(t, err, "it has stopped answering")

	proxy.Retarget(postgres)
	testkit.Eventually(t, func(c *assert.CollectT) { require.NoError(c, s.Ping(t.Context())) })
	require.EqualValues(t, 2, put(t, s, dev("web"), withImage("2")).GetGeneration())
}

func TestASchemaFromTheFutureIsUsedOnlyIfItSaysSo(t *testing.T) {
	t.Parallel()
	running := open(t, Config{})
	config := Config{URL: running.config.URL}
	_, err := running.db.Exec(t.Context(), `insert into berth_migrations (version_id, is_applied) values (999, true)`)
	require.NoError(t, err)
	put(t, open(t, config), dev("web"), withImage("1"))

	_, err = running.db.Exec(t.Context(), `update schema_floor set migration = 999`)
	require.NoError(t, err)
	_, err = Open(t.Context(), config)
	require.ErrorContains(t, err, "a newer Berth has migrated the database: it takes a server that knows migration 999")
	testkit.Eventually(t, func(c *assert.CollectT) { require.ErrorIs(c, running.Ping(t.Context()), pg.ErrSchemaTooNew) })
}

func TestTheStoreWorksThroughPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	config := Config{URL: startPgBouncer(t, postgrestest.NewDatabase(t))}
	var starting sync.WaitGroup
	for range 4 {
		starting.Go(func() { assert.NoError(t, Migrate(t.Context(), config.URL)) })
	}
	starting.Wait()
	writer, reader := open(t, config), open(t, config)
	register(t, writer, "local", "dev")
	changes := watch(t, reader, Scope{}, "", "")
	changes.untilBookmark()

	const apps = 40
	var writing sync.WaitGroup
	for i := range 2 * apps {
		writing.Go(func() {
			_, err := []*Store{writer, reader}[i%2].WriteApp(t.Context(), Write{Key: fmt.Sprint(i / 2), Digest: []byte{1}}, dev(fmt.Sprint("app-", i/2)), withImage(fmt.Sprint(i)))
			assert.NoError(t, err)
		})
	}
	writing.Wait()
	seen := map[string]*pb.AppService{}
	for len(seen) < apps {
		app := changes.change().App
		seen[app.GetName()] = app
		require.EqualValues(t, 1, app.GetGeneration(), "a key has one effect")
	}

	connection, err := writer.Connect(t.Context(), &pb.Hello{Cluster: "local"})
	require.NoError(t, err)
	app := get(t, writer, dev("app-0"))
	require.NoError(t, connection.Report(t.Context(), &pb.Report{Apps: []*pb.AppReport{{Name: app.GetName(), Uid: app.GetUid(), News: &pb.AppReport_Status{
		Status: &pb.AppServiceStatus{State: pb.AppServiceStatus_READY, ObservedGeneration: new(int32(1)), ReadyGeneration: new(int32(1))},
	}}}}))
	require.Equal(t, pb.AppServiceStatus_READY, changes.change().App.GetStatus().GetState())
	_, err = pg.Get(t.Context(), writer.prune)
	require.NoError(t, err)
	census, err := pg.Get(t.Context(), writer.takeCensus)
	require.NoError(t, err)
	require.Equal(t, map[string]float64{"PENDING": apps - 1, "READY": 1}, census.apps)
}

// startPgBouncer returns a URL that leads to a database through three shared sessions.
func startPgBouncer(t *testing.T, database string) string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs PgBouncer, which .ci/run installs")
	}
	require.NoError(t, err)
	address, err := url.Parse(database)
	require.NoError(t, err)
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	_, port, _ := net.SplitHostPort(free.Addr().String())
	require.NoError(t, free.Close())

	password, _ := address.User.Password()
	settings := fmt.Sprintf("[databases]\n* = host=%s port=%s user=%s password=%s\n"+
		"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\n"+
		"pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\nlog_connections = 0\nlog_disconnections = 0\n",
		address.Hostname(), address.Port(), address.User.Username(), password, port)
	if os.Geteuid() == 0 {
		settings += "user = nobody\n"
	}
	file := filepath.Join(t.TempDir(), "pgbouncer.ini")
	require.NoError(t, os.WriteFile(file, []byte(settings), 0o600))
	process := exec.CommandContext(t.Context(), program, file)
	process.Stderr = t.Output()
	require.NoError(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })

	address.Host = free.Addr().String()
	testkit.Eventually(t, func(c *assert.CollectT) {
		conn, err := pgx.Connect(t.Context(), address.String())
		require.NoError(c, err)
		require.NoError(c, conn.Close(t.Context()))
	})
	return address.String()
}
