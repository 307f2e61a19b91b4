package mirror

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// Entry is an intent, and what the mirror has to say of it that its AppService cannot.
type Entry struct {
	Intent *pb.Intent
	Outcome
}

// Outcome is the zero value while an intent is mirrored or waiting to be.
type Outcome struct {
	// Obstacle is a status that says why the intent is not mirrored.
	Obstacle *berthv1.AppServiceStatus
	// Gone says that nothing is left of a deleted app.
	Gone bool
}

// Intents holds what the server has sent on the present connection. Without a
// connection it is empty, so the mirror never acts on what may be out of date.
// Its zero value is ready, and it is safe for concurrent use.
type Intents struct {
	mu      sync.RWMutex
	entries map[types.NamespacedName]Entry
	// complete says that every intent which existed when the connection began has arrived.
	complete bool
}

// Get returns the entry of the AppService at key.
func (s *Intents) Get(key types.NamespacedName) (entry Entry, ok bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	entry, ok = s.entries[key]
	return entry, ok
}

// Forget drops a deleted app, unless another has taken its name.
func (s *Intents) Forget(key types.NamespacedName, uid string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries[key].Intent.GetAppService().GetUid() == uid {
		delete(s.entries, key)
	}
}

// Clear drops everything, when the connection ends.
func (s *Intents) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries, s.complete = nil, false
}

// MarkComplete notes that the server has sent every intent that it had.
func (s *Intents) MarkComplete() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.complete = true
}

func (s *Intents) isComplete() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.complete
}

// LostDeletes returns the names of the apps that a restore of the database has brought back.
func (s *Intents) LostDeletes() map[types.NamespacedName]string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	deleted := map[types.NamespacedName]string{}
	for key, entry := range s.entries {
		if app := entry.Intent.GetAppService(); app.GetLostWrite().GetDeleted() {
			deleted[key] = app.GetName()
		}
	}
	return deleted
}

func (s *Intents) put(intent *pb.Intent) types.NamespacedName {
	key := types.NamespacedName{Namespace: intent.GetNamespace(), Name: names.ID(intent.GetAppService().GetName())}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries == nil {
		s.entries = map[types.NamespacedName]Entry{}
	}
	s.entries[key] = Entry{Intent: intent}
	return key
}

// settle records what became of an intent, unless a newer one has arrived.
func (s *Intents) settle(key types.NamespacedName, intent *pb.Intent, outcome Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries[key].Intent == intent {
		s.entries[key] = Entry{Intent: intent, Outcome: outcome}
	}
}
