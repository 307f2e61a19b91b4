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
	callsPerSecond, maxStreams int
	rates                      *lru.Cache[string, *rate.Limiter]

	mu      sync.Mutex
	streams map[string]int
}

// NewLimits returns limits per caller. Zero is no limit.
func NewLimits(callsPerSecond, maxStreams int) *Limits {
	// A caller that drops out has been the longest quiet, and would have a full bucket anyway.
	rates, _ := lru.New[string, *rate.Limiter](100_000) // Only a size below 1 fails.
	return &Limits{callsPerSecond: callsPerSecond, maxStreams: maxStreams, rates: rates, streams: map[string]int{}}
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

// Stream counts a call that stays open, until release is called.
func (l *Limits) Stream(caller *Caller) (release func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.maxStreams > 0 && l.streams[caller.ID] >= l.maxStreams {
		return nil, fmt.Errorf("%s %w of %d open watches and waits; close some, or watch a whole environment", caller.Actor, ErrLimited, l.maxStreams)
	}
	l.streams[caller.ID]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.streams[caller.ID]--; l.streams[caller.ID] == 0 {
			delete(l.streams, caller.ID)
		}
	}, nil
}
