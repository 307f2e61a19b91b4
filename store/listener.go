package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// listen wakes the hub when another server extends the feed. It only cuts
// latency: the hub polls as well.
func (s *Store) listen(ctx context.Context) {
	// A pooler would pass the notifications to whoever has the session next.
	for s.route.pooled && ctx.Err() == nil {
		pause(ctx, s.config.Poll/20)
		s.sequenced.raise()
	}
	for ctx.Err() == nil {
		err := s.listenOnce(ctx)
		s.config.Log.Debug("not listening for changes", "error", err)
		pause(ctx, s.config.Poll)
	}
}

func (s *Store) listenOnce(ctx context.Context) error {
	patience := 5 * s.config.Poll
	within := func(do func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return do(ctx)
	}
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer within(conn.Close) //nolint:errcheck // The connection is dropped either way.

	// Saying LISTEN again is harmless, and serves as a ping. Waiting only reads,
	// so without one a link that died without closing would never be noticed.
	for ctx.Err() == nil {
		if err := within(func(ctx context.Context) error {
			_, err := conn.Exec(ctx, "listen "+feedChannel)
			return err
		}); err != nil {
			return err
		}
		// Anything announced before LISTEN took effect was missed.
		s.sequenced.raise()
		for within(func(ctx context.Context) error {
			_, err := conn.WaitForNotification(ctx)
			return err
		}) == nil {
			s.sequenced.raise()
		}
	}
	return ctx.Err()
}
