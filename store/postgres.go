package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// querier is the pool or a transaction.
type querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// via returns tx, or the pool if there is no transaction.
func (s *Store) via(tx querier) querier {
	if tx == nil {
		return s.pool
	}
	return tx
}

// statement is SQL with its arguments.
type statement struct {
	sql  string
	args pgx.NamedArgs
}

// binder returns a function that adds text to args, and returns its placeholder.
func binder(args pgx.NamedArgs) func(string) string {
	return func(value string) string {
		name := fmt.Sprintf("bound%d", len(args))
		args[name] = value
		return "@" + name + "::text"
	}
}

// operationTimeout ends calls on a connection that died without closing.
const operationTimeout = 10 * time.Second

// bounded runs one operation against the database, and turns a failure to reach
// it into ErrUnavailable.
func bounded(ctx context.Context, operation func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()
	switch err := operation(limited); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case !errors.Is(err, ErrUnavailable) && (limited.Err() != nil || isOutage(err)):
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	default:
		return err
	}
}

// query is bounded for an operation with a result.
func query[T any](ctx context.Context, operation func(context.Context) (T, error)) (result T, err error) {
	err = bounded(ctx, func(ctx context.Context) error {
		result, err = operation(ctx)
		return err
	})
	return result, err
}

func isOutage(err error) bool {
	if errors.Is(err, ErrUnavailable) {
		return true
	}
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A lost connection, exhausted resources, a shutdown; a standby after a
		// failover, and a transaction that was ended for standing idle.
		for _, code := range []string{"08", "53", "57", "25006", "25P03"} {
			if strings.HasPrefix(failure.Code, code) {
				return true
			}
		}
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed)
}

func isDeadlock(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "40P01"
}

// violated returns the name of the constraint that err is about, if any.
func violated(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.ConstraintName
	}
	return ""
}

// transact runs work in a transaction. The timeout frees its locks if this
// process freezes halfway.
func (s *Store) transact(ctx context.Context, work func(pgx.Tx) error) error {
	const begin = `begin isolation level read committed; set local idle_in_transaction_session_timeout = '5s'`
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: begin}, work)
}

func ignoreNoRows(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	return err
}
