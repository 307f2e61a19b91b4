package release

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/grants"
)

// Subject is the app that a change is for, as it is now.
type Subject struct {
	// App and Environment are nil if they do not exist.
	App         *pb.AppService
	Environment *pb.Environment
	History     lifecycle.History
	// HeldBy names an earlier release that may yet write the app, if there is one.
	HeldBy string
}

// World is all that a release decides on, besides its own record.
type World struct {
	Now time.Time
	// Subjects follows the order of the release's changes.
	Subjects []Subject
	// Restored is when a restore of the database was last noticed, or zero.
	Restored time.Time
	// Revoked has those of [Record.Callers] that are revoked tokens. One that has only expired does not count.
	Revoked []string
}

// Work is what a release needs done before it can go on.
type Work int

const (
	// Rest means that it waits, or has ended.
	Rest Work = iota
	// Review means that its pending changes must be described afresh, as an app has changed.
	Review
	// Store means that a wave is due.
	Store
	// Undo means that the undoing of a wave is due.
	Undo
)

// Step is some work, and the places of the changes that it concerns.
type Step struct {
	Work    Work
	Changes []int
}

// Next brings the record up to date with the world, and says what to do. The step
// and the record must be stored in one transaction, so that no step is done twice.
func (r *Record) Next(w World) (Step, error) {
	switch {
	case !r.IsActive():
		return Step{}, nil
	case r.predates(w.Restored):
		return Step{}, r.Cancel(byBerth(w.Now, "The database was restored, so it is not known how far the release had come."))
	case r.GetState() == pb.Release_ROLLING_BACK:
		return r.nextUndo(w), nil
	}
	if r.isOverdue(w.Now) && slices.ContainsFunc(r.where(pb.Change_STORED), func(i int) bool { return w.Subjects[i].isInCanary() }) {
		r.startClock(w.Now)
	}
	for _, i := range r.where(pb.Change_STORED, pb.Change_READY) {
		if err := r.observe(r.Changes[i], w.Subjects[i], w.Now); err != nil {
			return Step{}, err
		}
	}
	failed, underWay := len(r.where(pb.Change_FAILED, pb.Change_SUPERSEDED, pb.Change_REFUSED)) > 0, len(r.where(pb.Change_STORED)) > 0
	switch {
	case failed && r.GetOnFailure() == pb.Release_ROLLBACK && len(r.undoable()) > 0:
		r.turnBack()
		return r.nextUndo(w), nil
	case underWay: // With STOP, even a wave that has failed runs out, so that each app's outcome is known.
		return Step{}, nil
	case failed:
		r.end(pb.Release_FAILED, w.Now)
		return Step{}, nil
	case len(r.where(pb.Change_PENDING)) == 0:
		r.end(pb.Release_SUCCEEDED, w.Now)
		return Step{}, nil
	}
	return r.nextWave(w)
}

// predates reports whether the release was last set going before a moment.
func (r *Record) predates(moment time.Time) bool {
	since := cmp.Or(r.GetStop().GetTime(), r.GetCreateTime())
	return since != nil && since.AsTime().Before(moment)
}

func byBerth(now time.Time, message string) *pb.Decision {
	return &pb.Decision{Actor: "berth", Time: timestamppb.New(now), Message: message}
}

// nextWave lets the first pending wave go, unless the release needs approvals or it is not its turn.
// Its writes are its author's, so it ends once the author could no longer make them.
func (r *Record) nextWave(w World) (Step, error) {
	switch {
	case slices.Contains(w.Revoked, r.Notes.Author.ID):
		return Step{}, r.Cancel(byBerth(w.Now, "Its author's token was revoked."))
	case r.hasLostRole(w):
		return Step{}, r.Cancel(byBerth(w.Now, "Its author has lost the role that it takes."))
	}
	wave := r.PendingWaves()[0]
	r.Wave = r.Changes[wave[0]].GetWave()
	if r.isOutdated(w) {
		return Step{Work: Review}, nil
	}
	r.dropLapsedApprovals(w)
	if r.CountReviews(w); !r.isApproved() {
		return Step{}, r.awaitApproval(w.Now)
	}
	r.State, r.DeadlineTime, r.StartTime = pb.Release_ROLLING_OUT, nil, cmp.Or(r.GetStartTime(), timestamppb.New(w.Now))
	step := Step{Work: Store, Changes: wave}
	for _, i := range r.where(pb.Change_PENDING) {
		if r.Changes[i].Summary = ""; w.Subjects[i].HeldBy != "" {
			r.Changes[i].Summary, step = fmt.Sprintf("It waits for %s, which began first and changes the same app.", w.Subjects[i].HeldBy), Step{}
		}
	}
	return step, nil
}

// hasLostRole reports whether an environment's labels have taken it out of the author's grants.
func (r *Record) hasLostRole(w World) bool {
	return slices.ContainsFunc(r.where(pb.Change_PENDING), func(i int) bool { return w.Subjects[i].isOutOfReach(r.Notes.Grants) })
}

// isOutOfReach is false of an environment that is gone, as the wave is then refused.
func (s Subject) isOutOfReach(held []*pb.Grant) bool {
	return s.Environment != nil && !slices.ContainsFunc(held, func(grant *pb.Grant) bool { return grants.Reaches(grant, s.Environment) })
}

// Stored records that a wave's changes have been written.
func (r *Record) Stored(outcomes map[int]Outcome, now time.Time) {
	for i, o := range outcomes {
		r.Describe(i, o)
		c, note := r.Changes[i], &r.Notes.Changes[i]
		c.State, c.Uid, c.Generation, c.PreviousGeneration = pb.Change_STORED, o.After.GetUid(), o.After.GetGeneration(), o.Before.GetGeneration()
		note.LabelsBefore, note.LabelsAfter = o.Before.GetLabels(), o.After.GetLabels()
	}
	r.startClock(now)
}

func (r *Record) startClock(now time.Time) {
	r.DeadlineTime = timestamppb.New(now.Add(r.GetWaveTimeout().AsDuration()))
}

func (r *Record) isOverdue(now time.Time) bool {
	return r.GetDeadlineTime() != nil && !now.Before(r.GetDeadlineTime().AsTime())
}

// Refused records why a change could not be stored.
func (r *Record) Refused(i int, problems []*pb.Problem) {
	c := r.Changes[i]
	c.State, c.Problems, c.Summary = pb.Change_REFUSED, problems, "It was refused."
}

// observe follows a change that has been stored. One that was ready is still
// watched while later waves go, since pods can begin to crash after that.
func (r *Record) observe(c *pb.Change, s Subject, now time.Time) error {
	if c.GetAction() == pb.Change_DELETE && s.App.GetUid() != c.GetUid() {
		c.State, c.Summary = pb.Change_READY, ""
		return nil
	}
	carries, err := s.carries(c)
	if err != nil {
		return err
	}
	wasReady, status := c.GetState() == pb.Change_READY, s.App.GetStatus()
	switch rollback := s.rollbackOf(c); {
	case len(rollback.GetProblems()) > 0:
		fail(c, "Its rollout failed.", rollback.GetProblems())
	case rollback != nil || !carries && !wasReady && c.GetAction() != pb.Change_DELETE:
		c.State, c.Summary = pb.Change_SUPERSEDED, "Someone else changed the app while the release was under way."
		c.Problems = []*pb.Problem{{Reason: pb.Change_SUPERSEDED.String(), Message: c.GetSummary(), Hint: "The app's events say who did."}}
	case carries && status.GetState() == pb.AppServiceStatus_FAILED && (!wasReady || status.GetFailedProbation()):
		fail(c, "Its rollout failed.", lifecycle.Causes(status))
	case wasReady:
	case status.GetState() == pb.AppServiceStatus_READY:
		c.State, c.Summary = pb.Change_READY, ""
	case r.isOverdue(now):
		fail(c, cmp.Or(obstacle(s), "It was not ready in time."), r.overdue(s))
	default:
		c.Summary = obstacle(s)
	}
	return nil
}

// fail leaves out what containers wrote, which stays with the failed revision alone.
func fail(c *pb.Change, summary string, problems []*pb.Problem) {
	c.State, c.Summary = pb.Change_FAILED, summary
	for _, problem := range problems {
		problem = proto.CloneOf(problem)
		problem.LogTail = ""
		c.Problems = append(c.Problems, problem)
	}
}

func (r *Record) overdue(s Subject) []*pb.Problem {
	return append(lifecycle.Causes(s.App.GetStatus()), &pb.Problem{
		Reason:  reason.DeadlineExceeded,
		Message: fmt.Sprintf("The app was not ready within the release's waveTimeout of %s.", r.GetWaveTimeout().AsDuration()),
		Hint:    "Solve any other problem first. If the app is only slow, give the next release a longer waveTimeout.",
	})
}

// obstacle says what keeps a rollout from going on, if it is known. Viewers see it, so it quotes nothing.
func obstacle(s Subject) string {
	switch causes := lifecycle.Causes(s.App.GetStatus()); {
	case isAway(causes):
		return fmt.Sprintf("Its cluster, %s, is not connected.", s.Environment.GetCluster())
	case s.App.GetPaused():
		return "The app is paused."
	case s.App.GetStatus().GetCanary().GetState() == pb.CanaryStatus_WAITING:
		return "Its canary waits to be advanced."
	case len(causes) > 0:
		return fmt.Sprintf("It has the problem %s.", causes[0].GetReason())
	default:
		return ""
	}
}

func isAway(problems []*pb.Problem) bool {
	return spec.HasProblem(problems, reason.ClusterDisconnected)
}

// isInCanary reports whether a canary is going through its steps. It has deadlines of
// its own, and a step that waits for a person is meant to take as long as they do. A dependency is not.
func (s Subject) isInCanary() bool {
	status := s.App.GetStatus()
	isHeld := spec.HasProblem(status.GetProblems(), reason.DependencyNotReady)
	return status.GetState() == pb.AppServiceStatus_PROGRESSING && status.GetCanary() != nil && !s.App.GetPaused() && !isHeld
}

// carries reports whether the app still asks for what a change stored. A scale, a
// restart or a secret's new value since then is no deploy, and does not count.
func (s Subject) carries(c *pb.Change) (bool, error) {
	switch app := s.App; {
	case app.GetUid() != c.GetUid() || app.GetDeleteTime() != nil:
		return false, nil
	case app.GetRolloutGeneration() <= c.GetGeneration():
		return true, nil
	}
	pinned := s.App.GetPinnedDigest()
	if rollback := s.App.GetRollback(); rollback != nil {
		// The later deploys may all have been undone. The app is then as that revision was, but for the rollback's own pin.
		target, err := s.revision(rollback.GetRevision())
		switch {
		case target == nil || target.GetRevision() < c.GetGeneration():
			return false, err
		case target.Rollout <= c.GetGeneration():
			return true, nil
		}
		pinned = target.Snapshot.GetPinnedDigest()
	}
	stored, err := s.revision(c.GetGeneration())
	if stored == nil || c.GetRestart() {
		return false, err
	}
	sameBytes := pinned == "" || pinned == c.GetTargetDigest() || pinned == stored.Pin()
	return sameBytes && spec.SameButScale(stored.GetSpec(), s.App.GetSpec()), nil
}

// rollbackOf returns the rollback by which someone else, or rollout.autoRollback, has undone a change, or nil.
func (s Subject) rollbackOf(c *pb.Change) *pb.Rollback {
	if s.App.GetUid() == c.GetUid() && s.App.GetRolloutGeneration() > c.GetGeneration() && s.App.GetRollback().GetRevision() < c.GetGeneration() {
		return s.App.GetRollback()
	}
	return nil
}

// revision returns nil for one that is no longer kept.
func (s Subject) revision(number int32) (*lifecycle.Revision, error) {
	found, err := s.History(number)
	if err != nil || found == nil || found.GetRevision() != number {
		return nil, err
	}
	return found, nil
}
