package oidc

import (
	"context"
	"crypto"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// keyring holds one issuer's keys. go-oidc's own fetches again for every token
// that it cannot verify, and keeps a withdrawn key until such a token comes.
type keyring struct {
	source *keySource
	log    *slog.Logger

	pause   time.Duration // the least time between fetches
	timeout time.Duration // the most that one may take
	maxAge  time.Duration // when keys in use are fetched again

	mu        sync.Mutex
	keys      []jose.JSONWebKey
	fetchedAt time.Time
	triedAt   time.Time
	failing   bool
	pending   chan struct{} // closed when the fetch under way ends
}

func newKeyring(source *keySource, log *slog.Logger) *keyring {
	return &keyring{source: source, log: log, pause: 2 * time.Second, timeout: 5 * time.Second, maxAge: 5 * time.Minute}
}

// known returns the keys with an id, or all for none. It never waits: old keys
// serve while they are fetched again, and for as long as that fails.
func (k *keyring) known(id string) (keys []crypto.PublicKey) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.keys) > 0 && time.Since(k.fetchedAt) > k.maxAge {
		k.schedule()
	}
	for _, key := range k.keys {
		if id == "" || key.KeyID == id {
			keys = append(keys, key.Key)
		}
	}
	return keys
}

// refresh reports whether the next fetch succeeds. Callers wait out the pause
// rather than being refused, so junk tokens cannot lock out a new key.
func (k *keyring) refresh(ctx context.Context) bool {
	k.mu.Lock()
	if k.failing && time.Since(k.triedAt) < k.pause {
		k.mu.Unlock()
		return false
	}
	done := k.schedule()
	k.mu.Unlock()

	select {
	case <-ctx.Done():
		return false
	case <-done:
		k.mu.Lock()
		defer k.mu.Unlock()
		return !k.failing
	}
}

// schedule sees that a fetch is on its way. The caller holds the lock.
func (k *keyring) schedule() <-chan struct{} {
	if k.pending == nil {
		k.pending = make(chan struct{})
		time.AfterFunc(time.Until(k.triedAt.Add(k.pause)), k.fetch)
	}
	return k.pending
}

// fetch is shared by all who wait, so no caller's context may end it.
func (k *keyring) fetch() {
	ctx, cancel := context.WithTimeout(context.Background(), k.timeout)
	defer cancel()
	keys, err := k.source.fetch(ctx)

	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case err != nil && !k.failing:
		// go-oidc quotes the whole of an error page.
		k.log.Warn("cannot fetch an issuer's keys; those already known stay in use", "error", fmt.Sprintf("%.500s", err))
	case err == nil && k.failing:
		k.log.Info("fetched an issuer's keys again")
	}
	k.triedAt, k.failing = time.Now(), err != nil
	if err == nil {
		k.keys, k.fetchedAt = keys, k.triedAt
	}
	close(k.pending)
	k.pending = nil
}
