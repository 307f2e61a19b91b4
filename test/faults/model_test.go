package faults

import (
	"cmp"

	pb "berth.dev/berth/gen/berth/v1"
)

// model is one app, as a single machine that takes one call at a time would keep it.
type model struct {
	exists, deleting bool
	// The server picks these. They are empty until a reply has shown them.
	uid, etag string

	generation, replicas int32
	image                string
	// labels has each client's last key. The last client is the auditor.
	labels [clients + 1]string
}

func modelOf(app *pb.AppService) model {
	m := model{
		exists: true, deleting: app.GetDeleteTime() != nil, uid: app.GetUid(), etag: app.GetEtag(),
		generation: app.GetGeneration(), replicas: app.GetSpec().GetReplicas(), image: app.GetSpec().GetImage(),
	}
	for client := range m.labels {
		m.labels[client] = app.GetLabels()[labelOf(client)]
	}
	return m
}

// step reports whether a call can come next, and the app after it. A call with no
// outcome is a write that is known to have taken effect.
func (m model) step(c call) (possible bool, next model) {
	next, refusal := m.serve(c.request)
	switch {
	case c.Refusal != refusal:
	case c.Refusal != pb.Failure_REASON_UNSPECIFIED:
		// A write that is already there must be replayed, not refused.
		possible = c.Verb == get || m.labels[c.Client] != c.Key
	case c.Reply == nil:
		possible = next != m
	default:
		next.uid, next.etag = cmp.Or(next.uid, c.Reply.GetUid()), cmp.Or(next.etag, c.Reply.GetEtag())
		possible = next == modelOf(c.Reply)
	}
	if !possible && m.deleting {
		return model{}.step(c) // The cluster may confirm a delete at any time.
	}
	return possible, next
}

func (m model) serve(q request) (next model, refusal pb.Failure_Reason) {
	switch {
	case !m.exists && q.Verb != create && q.Verb != apply:
		return m, pb.Failure_NOT_FOUND
	case q.Verb == get, q.Verb == remove && m.deleting:
		return m, refusal
	case m.deleting:
		return m, pb.Failure_BEING_DELETED
	case m.exists && q.Verb == create:
		return m, pb.Failure_ALREADY_EXISTS
	case q.Etag != "" && q.Etag != m.etag:
		return m, pb.Failure_ETAG_MISMATCH
	}
	next = m
	next.exists, next.etag = true, ""
	if q.Verb == remove {
		next.deleting = true
		return next, refusal
	}
	if q.Verb != patch {
		clear(next.labels[:])
	}
	next.labels[q.Client] = q.Key
	next.image, next.replicas = cmp.Or(q.Image, m.image), cmp.Or(q.Replicas, m.replicas)
	if next.image != m.image || next.replicas != m.replicas {
		next.generation++
	}
	return next, refusal
}
