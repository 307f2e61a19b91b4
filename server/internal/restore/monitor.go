// Package restore notices that the database has gone back in time, and holds back
// the callers whose rights may have been taken away in the part that was lost.
package restore

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store"
)

const (
	poll = time.Second
	// shortestGap keeps busy clusters from making the monitor poll all the time.
	shortestGap = 100 * time.Millisecond
)

// State is what a server knows of the database's history at one moment.
type State struct {
	// Watermark is for clusters to keep.
	Watermark string
	// Restore is the last one that was noticed, or nil.
	Restore *pb.Restore
	// Outdated is closed once there is a newer state.
	Outdated chan struct{}
}

// Monitor follows the state for one server.
type Monitor struct {
	db   *store.Store
	log  *slog.Logger
	wake chan struct{}
	// refreshing keeps an older reading from replacing a newer one.
	refreshing *semaphore.Weighted
	state      atomic.Pointer[State]
}

// NewMonitor returns a monitor that has yet to [Monitor.Run].
func NewMonitor(db *store.Store, log *slog.Logger) *Monitor {
	return &Monitor{db: db, log: log, wake: make(chan struct{}, 1), refreshing: semaphore.NewWeighted(1)}
}

// Run keeps the state current until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for pace := rate.NewLimiter(rate.Every(shortestGap), 1); pace.Wait(ctx) == nil; {
		_, _ = m.Refresh(ctx) // The store logs an outage.
		select {
		case <-ctx.Done():
		case <-m.wake:
		case <-time.After(poll):
		}
	}
}

// Wake says that the history has probably moved on. It never blocks.
func (m *Monitor) Wake() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// Current returns the last state that was read, and reads one only if there is none.
func (m *Monitor) Current(ctx context.Context) (*State, error) {
	if state := m.state.Load(); state != nil {
		return state, nil
	}
	return m.Refresh(ctx)
}

// Refresh reads the state from the database.
func (m *Monitor) Refresh(ctx context.Context) (_ *State, err error) {
	if err := m.refreshing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.refreshing.Release(1)
	before, now := cmp.Or(m.state.Load(), new(State)), &State{Outdated: make(chan struct{})}
	if now.Watermark, err = m.db.AdvanceWatermark(ctx, before.Watermark); err != nil {
		return nil, err
	}
	if now.Restore, err = m.db.GetRestore(ctx); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if now.IsHeld() && now.Restore.GetEtag() != before.Restore.GetEtag() {
		m.log.Error("the database has lost writes, as after a restore; tokens and deployers' writes are refused until an admin runs berth recover --accept")
	}
	if before.Outdated == nil {
		m.state.Store(now)
	} else if now.Watermark != before.Watermark || now.Restore.GetEtag() != before.Restore.GetEtag() {
		m.state.Store(now)
		close(before.Outdated)
	}
	return m.state.Load(), nil
}

// IsHeld reports whether a restore waits for an admin.
func (s *State) IsHeld() bool { return s.Restore != nil && !s.Restore.GetAccepted() }
