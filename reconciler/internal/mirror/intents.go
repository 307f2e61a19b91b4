package mirror

import (
	"cmp"
	"maps"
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
	// settled says that the mirror has dealt with the intent.
	settled bool
}

// Outcome is the zero value while an intent is mirrored or waiting to be.
type Outcome struct {
	// Obstacle is a status that says why the intent is not mirrored.
	Obstacle *berthv1.AppServiceStatus
	// Gone says that nothing is left of a deleted app.
	Gone bool
}

// Intents holds what the server has sent. When a connection ends they are set aside, so the
// mirror never acts on what may be out of date, until the next has brought what changed.
// Its zero value is ready, and it is safe for concurrent use.
type Intents struct {
	mu             sync.Mutex
	entries, aside map[types.NamespacedName]Entry
	// missed has the keys that were asked for while their entries were set aside.
	missed map[types.NamespacedName]struct{}
	// complete says that every intent which existed when the connection began has arrived.
	complete bool
}

// Get returns the entry of the AppService at key. If that is set aside, the mirror comes back to it afterwards.
func (s *Intents) Get(key types.NamespacedName) (entry Entry, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, ok = s.entries[key]
	if _, isAside := s.aside[key]; isAside && !ok {
		s.missed[key] = struct{}{}
	}
	return entry, ok
}

// Forget drops the record of a delete, and says whether it did. It leaves any intent that has come since.
func (s *Intents) Forget(key types.NamespacedName, record *pb.Intent) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries[key].Intent != record {
		return false
	}
	delete(s.entries, key)
	return true
}

// SetAside hides everything, when the connection ends.
func (s *Intents) SetAside() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.merge()
	s.entries, s.aside, s.complete = nil, s.entries, false
	if s.missed == nil {
		s.missed = map[types.NamespacedName]struct{}{}
	}
}

// Clear drops what was set aside, as the server is about to send everything.
func (s *Intents) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.aside, s.missed = nil, nil
}

// missedEntries returns the entries that were asked for while they were set aside.
func (s *Intents) missedEntries() map[types.NamespacedName]Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := map[types.NamespacedName]Entry{}
	for key := range s.missed {
		entries[key] = s.aside[key]
	}
	return entries
}

// markComplete brings back what was set aside, and returns the keys that were missed meanwhile.
func (s *Intents) markComplete() (missed map[types.NamespacedName]struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.merge()
	missed, s.missed, s.complete = s.missed, nil, true
	return missed
}

// merge takes time only for what has arrived since the rest was set aside.
func (s *Intents) merge() {
	if s.aside != nil {
		maps.Copy(s.aside, s.entries)
		s.entries, s.aside = s.aside, nil
	}
}

func (s *Intents) isComplete() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.complete
}

// LostDeletes returns the names of the apps that a restore of the database has brought back.
func (s *Intents) LostDeletes() map[types.NamespacedName]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	deleted := map[types.NamespacedName]string{}
	for key, entry := range s.entries {
		if app := entry.Intent.GetAppService(); app.GetLostWrite().GetDeleted() {
			deleted[key] = app.GetName()
		}
	}
	return deleted
}

func keyOfIntent(intent *pb.Intent) types.NamespacedName {
	return types.NamespacedName{Namespace: intent.GetNamespace(), Name: names.ID(intent.GetAppService().GetName())}
}

// IsNew reports whether an intent would be the first for its app.
func (s *Intents) IsNew(intent *pb.Intent) bool {
	key := keyOfIntent(intent)
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.entries[key].Intent, s.aside[key].Intent).GetAppService().GetUid() != intent.GetAppService().GetUid()
}

func (s *Intents) put(intent *pb.Intent) types.NamespacedName {
	key := keyOfIntent(intent)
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
	for _, entries := range []map[types.NamespacedName]Entry{s.entries, s.aside} {
		if entries[key].Intent == intent {
			entries[key] = Entry{Intent: intent, Outcome: outcome, settled: true}
		}
	}
}
