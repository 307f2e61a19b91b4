package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrationLock is the advisory lock that servers migrate under: "berthmig" in ASCII.
const migrationLock = 0x62657274686d6967

var errSchemaTooNew = errors.New("a newer Berth has migrated the database")

// Migrate brings the schema of the database at url up to date. [Open] does the
// same, so this is only for those who want it as a step of its own.
func Migrate(ctx context.Context, url string) error {
	route, err := findRoute(ctx, url)
	if err != nil {
		return err
	}
	return migrate(ctx, route.ConnConfig)
}

func migrate(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	defer conn.Close(ctx)
	// Servers that start together take turns. The lock belongs to a transaction, as
	// a pooler keeps no session, and is polled, so that waiters leave the pooler's
	// connections to the one that has it.
	for locked := false; ; pause(ctx, 100*time.Millisecond) {
		if err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if err := tx.QueryRow(ctx, `select pg_try_advisory_xact_lock($1)`, int64(migrationLock)).Scan(&locked); err != nil || !locked {
				return err
			}
			return applyMigrations(ctx, config)
		}); err != nil {
			return fmt.Errorf("migrate the database: %w", err)
		}
		if locked {
			return checkSchema(ctx, conn)
		}
	}
}

func applyMigrations(ctx context.Context, config *pgx.ConnConfig) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	db := stdlib.OpenDB(*config)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithTableName("berth_migrations"))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

// checkSchema fails if the schema has changed in a way that this server cannot follow.
func checkSchema(ctx context.Context, q querier) error {
	var floor int
	if err := q.QueryRow(ctx, `select migration from schema_floor`).Scan(&floor); err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	// Migrations are numbered from 1, with no gaps.
	if known, _ := migrations.ReadDir("migrations"); floor > len(known) {
		return fmt.Errorf("%w: it takes a server that knows migration %d, and this one knows up to %d; "+
			"run the newer version, or restore a backup from before the upgrade", errSchemaTooNew, floor, len(known))
	}
	return nil
}
