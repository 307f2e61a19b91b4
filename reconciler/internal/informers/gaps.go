package informers

import (
	"cmp"
	"sync"
	"time"
)

const (
	// ordinaryGap is more than the renewal of a watch takes, which happens every few minutes.
	ordinaryGap = time.Second
	// catchUp is allowed for a watch that is back to deliver what it has missed. No event marks the end of that.
	catchUp = 2 * time.Second
	// patience is how long a watch is awaited while others work. It is twice an informer's longest
	// pause. One that is still missing is broken, as when its CRD has gone, and must not stop every app.
	patience = 2 * time.Minute
)

// gaps knows which informers lack a watch. An informer is not counted until it has first been filled.
type gaps struct {
	mu      sync.Mutex
	known   map[*source]struct{}
	ongoing map[*source]gap
	// lastEnd is the end of the latest gap that is over.
	lastEnd time.Time
}

// gap is a time without a watch. It is over once the next watch has lasted for catchUp.
type gap struct {
	start, end time.Time
	// broken says that it is no longer awaited.
	broken bool
}

// begin notes that a source has no watch. A watch that failed at once has not interrupted its gap.
func (g *gaps) begin(s *source, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.add(s)
	g.advance(now)
	earlier := g.ongoing[s]
	g.ongoing[s] = gap{start: cmp.Or(earlier.start, now), broken: earlier.broken}
}

// end notes that a source has a watch.
func (g *gaps) end(s *source, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.add(s)
	if ended, ok := g.ongoing[s]; ok && now.Sub(ended.start) > ordinaryGap {
		g.ongoing[s] = gap{ended.start, now, ended.broken}
	} else {
		delete(g.ongoing, s)
	}
}

func (g *gaps) behind(now time.Time) (kind string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.advance(now)
	for s, gap := range g.ongoing {
		if now.Sub(gap.start) > ordinaryGap && !gap.broken {
			return s.kind
		}
	}
	return ""
}

func (g *gaps) add(s *source) {
	if g.known == nil {
		g.known, g.ongoing = map[*source]struct{}{}, map[*source]gap{}
	}
	g.known[s] = struct{}{}
}

// advance drops the gaps that are over, and gives up on those that have lasted too long.
func (g *gaps) advance(now time.Time) {
	for s, gap := range g.ongoing {
		if gap.end.IsZero() || now.Sub(gap.end) < catchUp {
			continue
		}
		delete(g.ongoing, s)
		if gap.end.After(g.lastEnd) {
			g.lastEnd = gap.end
		}
	}
	if isOutage := len(g.ongoing) == len(g.known); isOutage {
		return
	}
	for s, gap := range g.ongoing {
		if min(now.Sub(gap.start), now.Sub(g.lastEnd)) > patience {
			gap.broken = true
			g.ongoing[s] = gap
		}
	}
}
