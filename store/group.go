package store

import (
	"context"
	"sync"
	"time"
)

const (
	// maxGroup bounds one statement's work, and with it how long others wait.
	maxGroup      = 64
	groupPatience = 50 * time.Millisecond
)

// group serves concurrent callers with one statement. It never waits to fill a
// batch: a lone call goes at once, and a batch is whatever arrived while the
// last one ran. Most of a small statement's cost is fixed, so that is most of
// the write path's speed.
type group[In, Out any] struct {
	// run returns one result for each input.
	run   func(context.Context, querier, []In) ([]Out, error)
	queue chan *ticket[In, Out]
}

type ticket[In, Out any] struct {
	in   In
	out  Out
	err  error
	done chan struct{}
}

func newGroup[In, Out any](run func(context.Context, querier, []In) ([]Out, error)) *group[In, Out] {
	// Unbuffered, so that a caller who gives up while waiting is never run.
	return &group[In, Out]{run: run, queue: make(chan *ticket[In, Out])}
}

// do runs one input: in tx by itself, or with whatever else is waiting if tx is nil.
func (g *group[In, Out]) do(ctx context.Context, tx querier, in In) (out Out, err error) {
	if tx != nil {
		outs, err := g.run(ctx, tx, []In{in})
		if err != nil {
			return out, err
		}
		return outs[0], nil
	}
	t := &ticket[In, Out]{in: in, done: make(chan struct{})}
	select {
	case g.queue <- t:
	case <-ctx.Done():
		return out, ctx.Err()
	}
	select {
	case <-t.done:
		return t.out, t.err
	case <-ctx.Done():
		return out, ctx.Err()
	}
}

// work runs batches until ctx ends. One at a time makes them largest, but one
// that is held up, as by a dead connection, is not waited for.
func (g *group[In, Out]) work(ctx context.Context, pool querier) {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-g.queue:
			batch := g.gather(first)
			patience, done := context.WithTimeout(ctx, groupPatience)
			running.Go(func() {
				defer done()
				g.serve(ctx, pool, batch)
			})
			<-patience.Done()
		}
	}
}

func (g *group[In, Out]) gather(first *ticket[In, Out]) []*ticket[In, Out] {
	batch := []*ticket[In, Out]{first}
	for len(batch) < maxGroup {
		select {
		case t := <-g.queue:
			batch = append(batch, t)
		default:
			return batch
		}
	}
	return batch
}

func (g *group[In, Out]) serve(ctx context.Context, pool querier, batch []*ticket[In, Out]) {
	ins := make([]In, len(batch))
	for i, t := range batch {
		ins[i] = t.in
	}
	outs, err := query(ctx, func(ctx context.Context) ([]Out, error) { return g.run(ctx, pool, ins) })
	if err != nil && !isOutage(err) {
		// One member is at fault. Each goes again alone, and that one gets its error.
		err = errRaced
	}
	for i, t := range batch {
		if t.err = err; err == nil {
			t.out = outs[i]
		}
		close(t.done)
	}
}
