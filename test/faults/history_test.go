package faults

import (
	"sync"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
)

// record is everything that was done and seen. Its lists only grow, and their items never change.
type record struct {
	Faults     []struck
	Recoveries []time.Duration
	Calls      []call
	Waits      []wait
	Watches    [watchers][]sighting
	Changes    []change
	// SecretChanges are those in the namespace of the secret that Proofs are about.
	SecretChanges []change
	Proofs        []proof
}

// struck is a fault that has happened.
type struck struct {
	fault
	Start, End time.Time
}

// call is one try at a request. It has a reply, a refusal, or neither if its outcome is unknown.
type call struct {
	request
	Server     int
	Start, End time.Time
	Reply      *pb.AppService    `json:",omitempty"`
	Replayed   bool              `json:",omitempty"`
	Refusal    pb.Failure_Reason `json:",omitempty"`
	Error      string            `json:",omitempty"`
	// Unexpected marks an error that neither a race nor an outage explains.
	Unexpected bool `json:",omitempty"`
}

func (c call) unknown() bool { return c.Reply == nil && c.Refusal == pb.Failure_REASON_UNSPECIFIED }

// wait is a call of Wait for the generation that a write returned.
type wait struct {
	Written    *pb.AppService
	Answer     *pb.WaitAppServiceResponse
	Error      string `json:",omitempty"`
	Unexpected bool   `json:",omitempty"`
	// Revision is the cluster's, just after the answer.
	Revision int64
}

// sighting is what a watcher was sent: an app's state, or an error that no outage explains.
type sighting struct {
	Time  time.Time
	App   *pb.AppService
	Gone  bool   `json:",omitempty"`
	Error string `json:",omitempty"`
}

// history guards the record while it grows.
type history struct {
	start  time.Time
	mu     sync.Mutex
	record record
}

func newHistory() *history { return &history{start: time.Now()} }

func (h *history) update(add func(*record)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	add(&h.record)
}

func (h *history) snapshot() record {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.record
}

// writes groups the calls that share an idempotency key, in the order that they ended.
func (r record) writes() map[string][]call {
	byKey := map[string][]call{}
	for _, c := range r.Calls {
		if c.Verb != get {
			byKey[c.Key] = append(byKey[c.Key], c)
		}
	}
	return byKey
}

// acknowledged returns the first call that has a reply.
func acknowledged(tries []call) (call, bool) {
	for _, c := range tries {
		if c.Reply != nil {
			return c, true
		}
	}
	return call{}, false
}
