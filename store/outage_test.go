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
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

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

func TestADatabaseThatTurnsReadOnlyIsNotReadyAndResumesUnaided(t *testing.T) {
	t.Parallel()
	for name, route := range map[string]func(*testing.T, string) string{
		"direct": func(_ *testing.T, database string) string { return database }, "through PgBouncer": startPgBouncer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database := postgrestest.NewDatabase(t)
			s := open(t, Config{URL: route(t, database)})
			register(t, s, "local", "dev")
			admin, err := pgx.Connect(t.Context(), database)
			require.NoError(t, err)
			defer admin.Close(t.Context())
			run := func(sql string) {
				_, err := admin.Exec(t.Context(), sql)
				require.NoError(t, err)
			}
			alter := "alter database " + pgx.Identifier{admin.Config().Database}.Sanitize()

			run(alter + " set default_transaction_read_only = on")
			run("select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()")
			testkit.Eventually(t, func(c *assert.CollectT) { require.ErrorIs(c, s.Ping(t.Context()), pgconn.ErrReadOnlyConnection) })
			_, err = s.WriteApp(t.Context(), Write{}, dev("web"), addOne)
			require.ErrorIs(t, err, ErrUnavailable)

			run(alter + " reset default_transaction_read_only")
			testkit.Eventually(t, func(c *assert.CollectT) {
				var writers errgroup.Group
				for i := range 20 {
					writers.Go(func() error {
						_, err := s.WriteApp(t.Context(), Write{ValidateOnly: i > 0}, dev("web"), addOne)
						return err
					})
				}
				require.NoError(c, writers.Wait())
				require.NoError(c, s.Ping(t.Context()))
			})
		})
	}
}

func TestAStoreWaitsForADatabaseThatIsAwayAtTheStart(t *testing.T) {
	t.Parallel()
	database := postgrestest.NewDatabase(t)
	address, proxy := throughProxy(t, database)
	proxy.Retarget("")
	s := open(t, Config{URL: address})
	require.ErrorIs(t, s.Ping(t.Context()), ErrUnavailable)
	_, err := s.WriteApp(t.Context(), Write{}, dev("web"), addOne)
	require.ErrorIs(t, err, ErrUnavailable)
	_, err = s.ListApps(t.Context(), Scope{}, "", PageRequest{Token: "any"})
	require.ErrorIs(t, err, ErrUnavailable)

	postgres, err := url.Parse(database)
	require.NoError(t, err)
	proxy.Retarget(postgres.Host)
	testkit.Eventually(t, func(c *assert.CollectT) { require.NoError(c, s.Ping(t.Context())) })
	register(t, s, "local", "dev")
	changes := watch(t, s, Scope{}, "", "")
	changes.untilBookmark()
	testkit.EqualProto(t, put(t, s, dev("web"), addOne), changes.change().App)
}

func TestWrongSettingsFailAtOnce(t *testing.T) {
	t.Parallel()
	database := postgrestest.NewDatabase(t)
	for want, spoil := range map[string]func(*url.URL){
		"does not exist": func(u *url.URL) { u.Path = "/missing" },
		`"stranger"`:     func(u *url.URL) { u.User = url.UserPassword("stranger", "wrong") },
		"refused TLS":    func(u *url.URL) { u.RawQuery = "sslmode=require" },
		"malformed":      func(u *url.URL) { u.RawQuery = "sslmode=maybe" },
	} {
		address, err := url.Parse(database)
		require.NoError(t, err)
		spoil(address)
		_, err = Open(t.Context(), Config{URL: address.String()})
		require.ErrorContains(t, err, want)
	}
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
