package bench

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// call is one request of a load.
type call func(context.Context) error

// drive has n clients each make one call after another, for as long as more says
// so. It returns how many they made. A call that fails ends the suite.
func (b *bench) drive(n int, more func() bool, do call) int {
	b.Helper()
	var made atomic.Int64
	group, ctx := errgroup.WithContext(b.ctx)
	for range n {
		group.Go(func() error {
			for more() {
				if err := do(ctx); err != nil {
					return err
				}
				made.Add(1)
			}
			return nil
		})
	}
	b.check(group.Wait())
	return int(made.Load())
}

// during allows calls for a time from the first, so that there is at least one.
func during(d time.Duration) func() bool {
	var end atomic.Pointer[time.Time]
	return func() bool {
		if end.Load() == nil && end.CompareAndSwap(nil, new(time.Now().Add(d))) {
			return true
		}
		return time.Now().Before(*end.Load())
	}
}

// times allows n calls.
func times(n int) func() bool {
	var begun atomic.Int64
	return func() bool { return begun.Add(1) <= int64(n) }
}

// each has the usual clients call do with every number below n.
func (b *bench) each(n int, do func(ctx context.Context, i int) error) {
	b.Helper()
	var next counter
	b.drive(clients, times(n), func(ctx context.Context) error { return do(ctx, next.take()) })
}

// counter hands out numbers from 0.
type counter struct{ taken atomic.Int64 }

func (c *counter) take() int { return int(c.taken.Add(1) - 1) }

// rate returns the calls a second of n clients. The clock runs until settle
// returns, so that work which a side puts off is still charged to it.
func (b *bench) rate(n int, d time.Duration, do call, settle func(calls int)) float64 {
	b.Helper()
	started := time.Now()
	calls := b.drive(n, during(d), do)
	if settle != nil {
		settle(calls)
	}
	return float64(calls) / time.Since(started).Seconds()
}

// inTurn runs the sides of one repeat, backwards in every other, so that a
// machine or a table that drifts favours none.
func inTurn(repeat int, sides ...func()) {
	if sides = slices.Clone(sides); repeat%2 == 1 {
		slices.Reverse(sides)
	}
	for _, side := range sides {
		side()
	}
}

// await looks at a condition at intervals until it holds.
func (b *bench) await(what string, interval time.Duration, holds func() bool) {
	b.Helper()
	for !holds() {
		select {
		case <-b.ctx.Done():
			b.Fatalf("gave up waiting for %s", what)
		case <-time.After(interval):
		}
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
