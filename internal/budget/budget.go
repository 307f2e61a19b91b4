// Package budget shares a limited number of something, so that no one holder can take it all.
package budget

import "sync"

// Budget counts what each holder has. It is safe for concurrent use.
type Budget struct {
	total, each int

	mu    sync.Mutex
	taken int
	held  map[string]int
}

// New returns a budget with a limit for all holders together, and one for each.
func New(total, each int) *Budget { return &Budget{total: total, each: each, held: map[string]int{}} }

// Take gives a holder n more until release is called, or reports that this would pass a limit.
func (b *Budget) Take(holder string, n int) (release func(), ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.taken+n > b.total || b.held[holder]+n > b.each {
		return nil, false
	}
	b.add(holder, n)
	return sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.add(holder, -n)
	}), true
}

func (b *Budget) add(holder string, n int) {
	b.taken += n
	if b.held[holder] += n; b.held[holder] == 0 {
		delete(b.held, holder)
	}
}
