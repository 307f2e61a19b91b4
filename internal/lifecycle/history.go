package lifecycle

import (
	"cmp"

	pb "berth.dev/berth/gen/berth/v1"
)

// History returns the newest kept revision of an app whose number is at most n, or nil.
type History func(n int32) (*Revision, error)

// Proven returns the revision to go back to in place of one that has failed or was never ready, such as an
// aborted canary's. That is the last good one before it, or the revision itself if there is none.
func (h History) Proven(app *pb.AppService, wanted *Revision) (*Revision, error) {
	if wanted.GetOutcome() == pb.Revision_READY {
		return wanted, nil
	}
	good, err := h.lastGood(app, func(r *Revision) bool { return r.GetRevision() < wanted.GetRevision() })
	return cmp.Or(good, wanted), err
}

// lastGood returns the newest good revision that passes a test, or nil. It leaves
// out whatever a rollback has undone, so that going back never leads forward.
func (h History) lastGood(app *pb.AppService, passes func(*Revision) bool) (*Revision, error) {
	// The revisions between these two have been undone.
	restored, rollback := app.GetRollback().GetRevision(), app.GetRolloutGeneration()
	for n := app.GetGeneration(); ; {
		r, err := h(n)
		if err != nil || r == nil {
			return nil, err
		}
		n = r.GetRevision() - 1
		switch {
		case 0 < restored && restored < r.GetRevision() && r.GetRevision() < rollback:
			n = restored
		case r.GetGood() && passes(r):
			return r, nil
		case r.GetRollback() != nil:
			restored, rollback = r.GetRollback().GetRevision(), r.GetRevision()
		}
	}
}
