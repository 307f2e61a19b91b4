// Package store keeps Berth's resources in Postgres and turns their changes
// into a feed. Any number of servers may share one database.
package store

import (
	"cmp"
	"context"
	"crypto/cipher"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Config configures a Store. A zero duration takes its default.
type Config struct {
	// URL is a Postgres connection string. Its pool_max_conns defaults to 16.
	URL string
	// Log receives the failures of background work. The default is slog's.
	Log *slog.Logger
	// Retention is how long idempotency keys and cursors last: 24 hours.
	Retention time.Duration
	// HistoryRetention is how long events last: 90 days.
	HistoryRetention time.Duration
	// Silence is how long a cluster may go unheard before its apps are UNKNOWN: 30 seconds.
	Silence time.Duration
	// Bookmark is the time between a watch's bookmarks: 15 seconds.
	Bookmark time.Duration
	// Poll is the time between looks for work that nothing announced: 1 second.
	Poll time.Duration
}

// Store is Berth's database. It is safe for concurrent use.
type Store struct {
	config     Config
	route      route
	breaker    *breaker
	pool       *pgxpool.Pool
	metrics    *metrics
	pageTokens cipher.AEAD
	hub        *hub
	appReads   *group[names.App, appRead]
	appSaves   *group[appChange, bool]
	tokenUses  *group[[]byte, *pb.Token]
	// written wakes the sequencer, sequenced the hub, and reported the rollbacks.
	written, sequenced, reported signal

	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open connects, migrates the schema and starts the background work that the
// feed depends on. ctx bounds only the opening.
func Open(ctx context.Context, config Config) (_ *Store, err error) {
	config.Log = cmp.Or(config.Log, slog.Default())
	config.Retention = cmp.Or(config.Retention, 24*time.Hour)
	config.HistoryRetention = cmp.Or(config.HistoryRetention, 90*24*time.Hour)
	config.Silence = cmp.Or(config.Silence, 30*time.Second)
	config.Bookmark = cmp.Or(config.Bookmark, 15*time.Second)
	config.Poll = cmp.Or(config.Poll, time.Second)

	s := &Store{config: config, written: newSignal(), sequenced: newSignal(), reported: newSignal()}
	if s.route, err = findRoute(ctx, config.URL); err != nil {
		return nil, err
	}
	if err := migrate(ctx, s.route.ConnConfig); err != nil {
		return nil, err
	}
	s.breaker, s.metrics = newBreaker(s.route.ConnConfig.DialFunc), newMetrics(s)
	guarded := s.route.Copy()
	guarded.ConnConfig.DialFunc = s.breaker.dial
	if s.pool, err = pgxpool.NewWithConfig(ctx, guarded); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.pool.Close()
		}
	}()
	if s.pageTokens, err = s.loadPageTokenKey(ctx); err != nil {
		return nil, err
	}
	head, err := s.feedHead(ctx)
	if err != nil {
		return nil, err
	}
	s.hub = newHub(head)
	s.appReads, s.appSaves, s.tokenUses = newGroup(s.readApps), newGroup(s.saveApps), newGroup(useTokens)
	s.startWorkers(context.WithoutCancel(ctx))
	return s, nil
}

// Close stops the background work and closes the connections.
func (s *Store) Close() {
	s.stop()
	s.workers.Wait()
	s.pool.Close()
}

// Ping reports whether Postgres answers.
func (s *Store) Ping(ctx context.Context) error {
	return bounded(ctx, s.pool.Ping)
}
