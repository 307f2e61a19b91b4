package access

import (
	"errors"
	"fmt"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

// ErrLimited is wrapped by the error for a caller that asks too much.
var ErrLimited = errors.New("is over its limit")

// burstSeconds is how many seconds' worth of calls a caller may save up.
const burstSeconds = 5

// Limits keeps one caller from crowding out the others, on one server.
type Limits struct {
	callsPerSecond int
	rates          *lru.Cache[string, *rate.Limiter]
	calls, streams tally
}

// NewLimits returns limits per caller. Zero is no limit.
func NewLimits(callsPerSecond, maxCalls, maxStreams int) *Limits {
	// A caller that drops out has been the longest quiet, and would have a full bucket anyway.
	rates, _ := lru.New[string, *rate.Limiter](100_000) // Only a size below 1 fails.
	return &Limits{
		callsPerSecond: callsPerSecond, rates: rates,
		calls:   tally{most: maxCalls, what: "calls at once; wait for some to end", open: map[string]int{}},
		streams: tally{most: maxStreams, what: "open watches and waits; close some, or watch a whole environment", open: map[string]int{}},
	}
}

// Call counts a call.
func (l *Limits) Call(caller *Caller) error {
	if l.callsPerSecond == 0 {
		return nil
	}
	bucket, ok := l.rates.Get(caller.ID)
	if !ok {
		bucket = rate.NewLimiter(rate.Limit(l.callsPerSecond), burstSeconds*l.callsPerSecond)
		if first, raced, _ := l.rates.PeekOrAdd(caller.ID, bucket); raced {
			bucket = first
		}
	}
	if !bucket.Allow() {
		return fmt.Errorf("%s %w of %d calls a second; slow down, or watch instead of polling", caller.Actor, ErrLimited, l.callsPerSecond)
	}
	return nil
}

// Work counts a call that the server works on, until release is called.
func (l *Limits) Work(caller *Caller) (release func(), err error) { return l.calls.add(caller) }

// Stream counts a call that stays open, until release is called.
func (l *Limits) Stream(caller *Caller) (release func(), err error) { return l.streams.add(caller) }

// tally limits how many of something each caller has at once.
type tally struct {
	most int
	what string

	mu   sync.Mutex
	open map[string]int
}

func (t *tally) add(caller *Caller) (release func(), err error) {
	if t.most == 0 || caller == nil {
		return func() {}, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open[caller.ID] >= t.most {
		return nil, fmt.Errorf("%s %w of %d %s", caller.Actor, ErrLimited, t.most, t.what)
	}
	t.open[caller.ID]++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.open[caller.ID]--; t.open[caller.ID] == 0 {
			delete(t.open, caller.ID)
		}
	}, nil
}
