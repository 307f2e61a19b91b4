package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// route is how to reach the database.
type route struct {
	*pgxpool.Config
	// pooled says that the way leads through a pooler such as PgBouncer, where
	// nothing can be relied on to outlast a transaction.
	pooled bool
}

// findRoute parses a connection string, and connects once to see what answers.
func findRoute(ctx context.Context, url string) (r route, err error) {
	if r.Config, err = pgxpool.ParseConfig(url); err != nil {
		// pgx repeats the string, and cannot always find the password in a broken one.
		return r, errors.New("the database URL is malformed; write postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if !strings.Contains(url, "pool_max_conns") {
		// pgx's default follows the CPU count, but writers mostly wait for the disk.
		r.MaxConns = 16
	}
	r.PingTimeout = cmp.Or(r.PingTimeout, probeTimeout)
	r.ConnConfig.ConnectTimeout = cmp.Or(r.ConnConfig.ConnectTimeout, 5*time.Second)
	params := r.ConnConfig.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], "berth")

	if r.pooled, err = isPooled(ctx, r.ConnConfig); err != nil {
		return r, fmt.Errorf("connect to Postgres: %w", err)
	}
	if r.pooled && !strings.Contains(url, "default_query_exec_mode") {
		// Only newer poolers carry a prepared statement from one session to the next.
		r.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return r, nil
}

// isPooled tells a pooler by the process id that it makes up when one connects.
func isPooled(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout+operationTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var backend uint32
	err = conn.QueryRow(ctx, `select pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&backend)
	return backend != conn.PgConn().PID(), err
}
