package link

import (
	"cmp"
	"strings"
	"sync"
)

// Watermark keeps the server's last word on how far its history has come. The server
// asks for it back, to notice that its database was restored.
type Watermark struct {
	mu                  sync.Mutex
	received, inherited string
}

// Get returns the latest that this process or an earlier leader has received.
func (w *Watermark) Get() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return cmp.Or(w.received, w.inherited)
}

// Set keeps one from the server.
func (w *Watermark) Set(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.received = text
}

// Inherit keeps one that another leader has left. Text that the server would refuse is dropped.
func (w *Watermark) Inherit(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(text) <= 256 && !strings.ContainsRune(text, 0) {
		w.inherited = text
	}
}
