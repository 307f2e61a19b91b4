package pg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// migrationLock is the advisory lock that servers migrate under: "berthmig" in ASCII.
const migrationLock = 0x62657274686d6967

// ErrSchemaTooNew says that the schema has changed in a way that this server cannot follow.
var ErrSchemaTooNew = errors.New("a newer Berth has migrated the database")

// Migrate applies the migrations that the database lacks. After a failure the pool
// refuses all use, until another try succeeds.
func (db *DB) Migrate(ctx context.Context, migrations fs.FS) (err error) {
	defer func() { db.breaker.set(err) }()
	connecting, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()
	if err := db.probe.Ping(connecting); err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	// Servers that start together take turns. The lock belongs to a transaction, as
	// a pooler keeps no session, and is polled, so that waiters leave the pooler's
	// connections to the one that has it.
	_, err = backoff.Retry(ctx, func() (locked bool, err error) {
		err = pgx.BeginFunc(ctx, db.probe, func(tx pgx.Tx) error {
			if err := tx.QueryRow(ctx, `select pg_try_advisory_xact_lock($1)`, int64(migrationLock)).Scan(&locked); err != nil || !locked {
				return err
			}
			return db.apply(ctx, migrations)
		})
		if err == nil && !locked {
			return false, ErrConflict
		}
		return locked, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return checkUsable(ctx, db.probe, migrations)
}

func (db *DB) apply(ctx context.Context, migrations fs.FS) error {
	conns := stdlib.OpenDB(*db.probe.Config().ConnConfig)
	defer conns.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, conns, migrations, goose.WithTableName("berth_migrations"))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

// checkUsable fails if this server cannot write to the database, or must not.
func checkUsable(ctx context.Context, q Querier, migrations fs.FS) error {
	var floor int
	var readOnly bool
	if err := q.QueryRow(ctx, `select migration, current_setting('transaction_read_only')::boolean from schema_floor`).Scan(&floor, &readOnly); err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if readOnly {
		return pgconn.ErrReadOnlyConnection
	}
	// Migrations are numbered from 1, with no gaps.
	if known, _ := fs.Glob(migrations, "*.sql"); floor > len(known) {
		return fmt.Errorf("%w: it takes a server that knows migration %d, and this one knows up to %d; "+
			"run the newer version, or restore a backup from before the upgrade", ErrSchemaTooNew, floor, len(known))
	}
	return nil
}
