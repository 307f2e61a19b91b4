package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"berth.dev/berth/internal/local/postgres"
	"berth.dev/berth/store"
)

func (b *bench) startPostgres() *postgres.Server {
	dir, err := os.MkdirTemp("", "berth-bench-")
	b.check(err)
	b.check(os.Chmod(dir, 0o711)) // The server may run as another user.
	server, err := postgres.Start(b.ctx, postgres.Config{Dir: dir})
	b.check(err)
	b.Cleanup(func() { b.check(server.Destroy()) })
	b.query(server.URL("postgres"), `select split_part(current_setting('server_version'), ' ', 1)`, &b.report.Machine.Postgres)
	return server
}

func (b *bench) newDatabase(server *postgres.Server) (url string) {
	name := "bench_" + strings.ToLower(rand.Text())
	b.check(server.EnsureDatabase(b.ctx, name))
	return server.URL(name)
}

// query runs one statement on a connection of its own, and scans a row if there is somewhere to put it.
func (b *bench) query(database, sql string, into ...any) {
	b.Helper()
	conn, err := pgx.Connect(b.ctx, database)
	b.check(err)
	defer conn.Close(b.ctx)
	if len(into) == 0 {
		_, err = conn.Exec(b.ctx, sql)
	} else {
		err = conn.QueryRow(b.ctx, sql).Scan(into...)
	}
	b.check(err)
}

// rowWriter is the Postgres baseline: it writes what the store does for a new
// app, in one prepared statement, with no server in between.
type rowWriter struct {
	*bench
	database string
	next     counter

	// These are copied from rows that a real server wrote.
	resource, spec, origin, event, digest, response []byte
	labels, image, actor, caller                    string
}

// newRowWriter copies an app of the service's, which must have one.
func (b *bench) newRowWriter(server *postgres.Server, model *service) *rowWriter {
	w := &rowWriter{bench: b, database: b.newDatabase(server)}
	b.query(model.database, `
		select a.resource, r.spec, r.origin, e.event, k.digest, k.response, a.labels::text, a.image, r.author, k.caller
		from (select * from app_services limit 1) a
		join revisions r using (uid)
		join events e on e.resource = 'environments/' || a.environment || '/appServices/' || a.id
		join idempotency_keys k on k.response = a.resource`,
		&w.resource, &w.spec, &w.origin, &w.event, &w.digest, &w.response, &w.labels, &w.image, &w.actor, &w.caller)
	b.check(store.Migrate(b.ctx, w.database))
	b.query(w.database, fmt.Sprintf(`
		insert into clusters (id, etag, resource) values ('local', '', '');
		insert into environments (id, etag, resource, cluster, namespace)
		select 'env-' || i, '', '', 'local', 'env-' || i from generate_series(0, %d) i`, b.environments-1))
	return w
}

const createRowsSQL = `
	with app as (
		insert into app_services (environment, id, uid, version, resource, silent, labels, image, state)
		values ($1, $2, $3, 1, $4, false, $5, $6, 'PENDING')),
	revision as (
		insert into revisions (uid, generation, rollout_generation, has_pods, spec, author, origin, create_time)
		values ($3, 1, 1, true, $7, $8, $9, now())),
	history as (
		insert into events (id, environment, resource, type, actor, create_time, event)
		values ($3, $1, 'environments/' || $1 || '/appServices/' || $2, 'CREATED', $8, now(), $10)),
	change as (insert into outbox (cluster, environment, id, uid, gone) values ('local', $1, $2, $3, false))
	insert into idempotency_keys (caller, key, digest, response, expire_time) values ($11, $12, $13, $14, now() + interval '1 day')`

// connect opens a connection for each of n clients, and has each plan the statement.
func (w *rowWriter) connect(n int) (create call, disconnect func()) {
	config, err := pgxpool.ParseConfig(w.database)
	w.check(err)
	config.MaxConns = int32(n)
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) (err error) {
		// Postgres keeps a plan from the sixth run on.
		for i := 0; i < 6 && err == nil; i++ {
			_, err = conn.Exec(ctx, createRowsSQL, w.arguments()...)
		}
		return err
	}
	pool, err := pgxpool.NewWithConfig(w.ctx, config)
	w.check(err)
	w.Cleanup(pool.Close)
	held := make([]*pgxpool.Conn, n)
	defer func() {
		for _, conn := range held {
			if conn != nil {
				conn.Release()
			}
		}
	}()
	w.each(n, func(ctx context.Context, i int) (err error) {
		held[i], err = pool.Acquire(ctx)
		return err
	})
	return func(ctx context.Context) error {
		_, err := pool.Exec(ctx, createRowsSQL, w.arguments()...)
		return err
	}, pool.Close
}

func (w *rowWriter) arguments() []any {
	i := w.next.take()
	return []any{
		w.environmentOf(i), appID(i), [16]byte(uuid.Must(uuid.NewV7())), w.resource, w.labels, w.image,
		w.spec, w.actor, w.origin, w.event, w.caller, rand.Text(), w.digest, w.response,
	}
}
