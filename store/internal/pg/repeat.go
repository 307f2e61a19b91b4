package pg

import (
	"context"
	"time"
)

// Signal wakes a worker. Raising it twice is the same as raising it once.
type Signal chan struct{}

// NewSignal returns a signal that has not been raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Repeat runs step whenever it is woken, at every interval, and for as long as it
// says that more work is waiting. It logs the start and the end of a run of failures.
func (db *DB) Repeat(ctx context.Context, job string, interval time.Duration, wake Signal, step func(context.Context) (more bool, err error)) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		more, err := Get(ctx, step)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			db.Log.Error("background work is failing", "job", job, "error", err)
			ticker.Reset(max(interval, time.Second/2)) // A database in trouble must not be flooded with new connections.
		case err == nil && failing:
			db.Log.Info("background work has recovered", "job", job)
			ticker.Reset(interval)
		}
		if failing = err != nil; more && !failing {
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-wake:
		}
	}
}
