package store

import (
	"context"
	"time"
)

// signal wakes a worker. Raising it twice is the same as raising it once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// step does a bounded piece of work, and says whether more is waiting.
type step func(context.Context) (more bool, err error)

func (s *Store) startWorkers(ctx context.Context) {
	ctx, s.stop = context.WithCancel(ctx)
	s.workers.Go(func() { s.repeat(ctx, "sequence the feed", s.config.Poll, s.written, s.sequence) })
	s.workers.Go(func() { s.repeat(ctx, "read the feed", s.config.Poll, s.sequenced, s.feedHub) })
	s.workers.Go(func() { s.repeat(ctx, "sweep for silent clusters", s.config.Poll, nil, s.sweepSilence) })
	s.workers.Go(func() { s.repeat(ctx, "end deletes in clusters that are gone", s.config.Poll, nil, s.sweepGone) })
	s.workers.Go(func() { s.repeat(ctx, "prune expired rows", 60*s.config.Poll, nil, s.prune) })
	s.workers.Go(func() { s.listen(ctx) })
	s.workers.Go(func() { s.guard(ctx) })
	s.workers.Go(func() { s.appReads.work(ctx, s.pool) })
	s.workers.Go(func() { s.appSaves.work(ctx, s.pool) })
	s.workers.Go(func() { s.tokenUses.work(ctx, s.pool) })
}

// repeat runs work whenever it is woken, and every interval in case a wake-up
// was lost. It logs the start and the end of a run of failures.
func (s *Store) repeat(ctx context.Context, job string, interval time.Duration, wake signal, work step) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		more, err := query(ctx, work)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			s.config.Log.Error("background work is failing", "job", job, "error", err)
		case err == nil && failing:
			s.config.Log.Info("background work has recovered", "job", job)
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

// pause waits for d, or until ctx ends.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
