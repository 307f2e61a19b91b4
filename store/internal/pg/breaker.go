package pg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	probeInterval = time.Second
	probeTimeout  = 3 * time.Second
)

// breaker stands between the pool and the network. A database that refuses
// connections fails calls at once, but one that has gone silent would hold each
// for its whole timeout. Tripped, the breaker closes every connection and
// refuses new ones.
type breaker struct {
	next pgconn.DialFunc

	mu sync.Mutex
	// closed ends when the breaker trips, with the reason.
	closed context.Context
	trip   context.CancelCauseFunc
}

func newBreaker(next pgconn.DialFunc) *breaker {
	b := &breaker{next: next}
	b.closed, b.trip = context.WithCancelCause(context.Background())
	return b
}

// set trips the breaker for a reason, or resets it for nil.
func (b *breaker) set(reason error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if reason != nil {
		b.trip(reason)
	} else if b.closed.Err() != nil {
		b.closed, b.trip = context.WithCancelCause(context.Background())
	}
}

func (b *breaker) dial(ctx context.Context, network, address string) (net.Conn, error) {
	b.mu.Lock()
	closed := b.closed
	b.mu.Unlock()
	if err := context.Cause(closed); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(closed, cancel)()
	conn, err := b.next(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &breakable{Conn: conn, forget: context.AfterFunc(closed, func() { _ = conn.Close() })}, nil
}

type breakable struct {
	net.Conn
	forget func() bool
}

func (c *breakable) Close() error {
	c.forget()
	return c.Conn.Close()
}

// Guard works the breaker until ctx ends. It has a connection of its own, so
// that a pool that is merely busy does not pass for an outage.
func (db *DB) Guard(ctx context.Context, migrations fs.FS) {
	// At any time, another server may migrate the schema, or the database may turn read-only.
	check := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		if err := checkUsable(ctx, db.probe, migrations); err != nil {
			db.probe.Reset()
			return errors.Join(err, ctx.Err())
		}
		return nil
	}
	db.Repeat(ctx, "reach the database", probeInterval, nil, func(ctx context.Context) (bool, error) {
		err := check(ctx)
		if err != nil {
			err = check(ctx) // This has a new connection, as only the old one may be dead.
		}
		switch {
		case errors.Is(err, ErrSchemaTooNew), errors.Is(err, pgconn.ErrReadOnlyConnection):
			db.breaker.set(err)
		case errors.Is(err, context.DeadlineExceeded):
			db.breaker.set(fmt.Errorf("it has stopped answering: %w", err))
		default:
			db.breaker.set(nil)
		}
		return false, err
	})
}
