package lifecycle

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
)

// Revision is a revision, with what the API does not show of it.
type Revision struct {
	*pb.Revision
	// Rollout is the app's rolloutGeneration at the time.
	Rollout int32
	HasPods bool
}

// History returns the newest kept revision of an app whose number is at most n, or nil.
type History func(n int32) (*Revision, error)

// lastGood returns the newest good revision that passes a test, or nil.
func (h History) lastGood(app *pb.AppService, passes func(*Revision) bool) (*Revision, error) {
	for n := app.GetGeneration(); ; {
		r, err := h(n)
		if err != nil || r == nil || r.GetGood() && passes(r) {
			return r, err
		}
		n = r.GetRevision() - 1
	}
}

// HasPods reports whether a spec asks for any pod.
func HasPods(spec *pb.AppServiceSpec) bool { return spec.Replicas == nil || spec.GetReplicas() > 0 }

// Origin returns how an app's newest revision came about.
func Origin(app *pb.AppService, message string) *pb.Revision {
	origin := &pb.Revision{Message: message}
	if app.GetGeneration() == app.GetRolloutGeneration() {
		origin.Rollback, origin.Promotion = app.GetRollback(), app.GetPromotion()
	}
	return origin
}

// OpenOutcome is the outcome of a revision in a rollout that no report has ended.
func OpenOutcome(app *pb.AppService, rollout int32) pb.Revision_Outcome {
	if rollout < app.GetRolloutGeneration() {
		return pb.Revision_SUPERSEDED
	}
	return pb.Revision_ROLLING_OUT
}

// Record gives revisions the outcomes that a report announces. Earlier revisions
// of the same rollout that had none share it, as they do in Wait. It returns those that it changed.
func Record(revisions []*Revision, p Progress, report *pb.AppServiceStatus, now time.Time) (changed []*Revision) {
	end := func(generation int32, outcome pb.Revision_Outcome, problems []*pb.Problem) {
		for _, r := range rolloutUpTo(revisions, generation) {
			if own := r.GetRevision() == generation; r.GetEndTime() == nil || own && r.GetOutcome() != pb.Revision_READY {
				r.Outcome, r.EndTime, r.Problems = outcome, timestamppb.New(now), problems
				r.Good = outcome == pb.Revision_READY && own && r.HasPods
				changed = append(changed, r)
			}
		}
	}
	end(p.Ready, pb.Revision_READY, nil)
	if p.Failed {
		end(report.GetObservedGeneration(), pb.Revision_FAILED, report.GetProblems())
	}
	return changed
}

// rolloutUpTo returns a generation's revision, and the earlier ones of the same
// rollout. The revisions are in rising order.
func rolloutUpTo(revisions []*Revision, generation int32) []*Revision {
	first := 0
	for i, r := range revisions {
		if r.Rollout != revisions[first].Rollout {
			first = i
		}
		if r.GetRevision() == generation {
			return revisions[first : i+1]
		}
	}
	return nil
}
