package release

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/spec"
)

// Skip is the error for a change that is left as it is on purpose. It is a sentence that says why.
type Skip string

func (s Skip) Error() string { return string(s) }

// canUndo reports whether a change has altered its app, and nothing has been done about that yet.
func (r *Record) canUndo(i int) bool {
	c := r.Changes[i]
	return c.GetUid() != "" && c.GetAction() != pb.Change_NONE && c.GetState() != pb.Change_SKIPPED && r.Notes.Changes[i].UndoGeneration == 0
}

func (r *Record) undoable() (places []int) {
	for i := range r.GetChanges() {
		if r.canUndo(i) {
			places = append(places, i)
		}
	}
	return places
}

// RollBack turns the release round at a caller's request. What was skipped before is tried again.
func (r *Record) RollBack(decision *pb.Decision, requestID string) error {
	if r.GetState() == pb.Release_ROLLING_BACK {
		return nil
	}
	for _, i := range r.where(pb.Change_SKIPPED) {
		r.Changes[i].State, r.Notes.Changes[i].UndoFailed = pb.Change_STORED, false
	}
	switch {
	case len(r.undoable()) > 0 || len(r.where(pb.Change_ROLLING_BACK)) > 0:
		r.Stop, r.Notes.RequestID = decision, requestID
		r.turnBack()
	case r.GetState() != pb.Release_ROLLED_BACK:
		return r.wrongState("it has changed no app, or has undone all that it changed")
	}
	return nil
}

// IsUndoneByHand reports whether a caller asked for the rollback. No approver has seen that one coming.
func (r *Record) IsUndoneByHand() bool { return r.GetStop() != nil }

func (r *Record) turnBack() {
	r.State, r.EndTime, r.DeadlineTime = pb.Release_ROLLING_BACK, nil, nil
	r.announce(pb.Event_RELEASE_ROLLING_BACK, "")
}

// nextUndo goes back one wave at a time. It does not wait its turn, as it overwrites no one.
func (r *Record) nextUndo(w World) Step {
	for _, i := range r.where(pb.Change_ROLLING_BACK) {
		r.observeUndo(i, w.Subjects[i], w.Now)
	}
	switch waves := r.byWave(r.undoable()); {
	case len(r.where(pb.Change_ROLLING_BACK)) > 0:
		if r.GetDeadlineTime() == nil { // It was cancelled on its way back, and has been asked to go on.
			r.startClock(w.Now)
		}
	case len(waves) > 0:
		last := waves[len(waves)-1]
		r.Wave = r.Changes[last[0]].GetWave()
		r.startClock(w.Now)
		return Step{Work: Undo, Changes: last}
	case slices.ContainsFunc(r.Notes.Changes, func(note Note) bool { return note.UndoFailed }):
		r.end(pb.Release_FAILED, w.Now)
	default:
		r.end(pb.Release_ROLLED_BACK, w.Now)
	}
	return Step{}
}

func (r *Record) observeUndo(i int, s Subject, now time.Time) {
	c, note, status := r.Changes[i], &r.Notes.Changes[i], s.App.GetStatus()
	switch away := isAway(status.GetProblems()); {
	case s.App.GetUid() != c.GetUid(), s.App.GetRolloutGeneration() > note.UndoGeneration, status.GetState() == pb.AppServiceStatus_READY:
		c.State, c.Summary = pb.Change_ROLLED_BACK, ""
	case away && (isAway(c.GetProblems()) || r.isOverdue(now)):
		// The release has waited for this cluster once, and earlier waves must not wait that long again.
		c.State, c.Summary = pb.Change_ROLLED_BACK, obstacle(s)+" The rollback is stored, and takes effect when it connects."
	case s.App.GetPaused() && s.App.GetDeleteTime() == nil:
		c.State, c.Summary = pb.Change_ROLLED_BACK, "The app is paused. The rollback is stored, and takes effect when it is resumed."
	case status.GetState() == pb.AppServiceStatus_FAILED:
		note.UndoFailed = true
		fail(c, "It was rolled back, and that failed too.", lifecycle.Causes(status))
	case r.isOverdue(now):
		note.UndoFailed = true
		fail(c, "It was rolled back, and was not ready in time.", r.overdue(s))
	default:
		c.Summary = obstacle(s)
	}
}

// Unmake returns the app as it is with a change undone. The error may be a [Skip].
func (r *Record) Unmake(i int, s Subject, now time.Time) (*pb.AppService, error) {
	c := r.Changes[i]
	switch carries, err := s.carries(c); {
	case err != nil:
		return nil, err
	case c.GetAction() == pb.Change_DELETE:
		return nil, Skip("A rollback does not bring back an app that the release deleted.")
	case s.App.GetUid() != c.GetUid() || s.App.GetDeleteTime() != nil:
		return nil, Skip("The app has been deleted since.")
	case !carries && s.rollbackOf(c) == nil, s.App.GetLostWrite() != nil:
		return nil, Skip("The app has a newer deploy, which is left as it is.")
	case c.GetAction() == pb.Change_CREATE && s.App.GetSpec().GetAdopt():
		return nil, Skip("The release adopted objects that ran before it, so the app is not deleted.")
	case c.GetAction() == pb.Change_CREATE:
		next := proto.CloneOf(s.App)
		next.DeleteTime = timestamppb.New(now)
		return next, nil
	}
	next, err := r.restore(c, s)
	if note := r.Notes.Changes[i]; err == nil && maps.Equal(s.App.GetLabels(), note.LabelsAfter) {
		next.Labels = note.LabelsBefore
	}
	return next, err
}

// restore returns a copy of the app with the revision from before a change. The scale
// and the annotations go back only if they are still as the change left them.
func (r *Record) restore(c *pb.Change, s Subject) (*pb.AppService, error) {
	if c.GetGeneration() == c.GetPreviousGeneration() {
		return proto.CloneOf(s.App), nil
	}
	before, err := s.revision(c.GetPreviousGeneration())
	if err != nil {
		return nil, err
	}
	stored, err := s.revision(c.GetGeneration())
	if err != nil || before == nil || stored == nil {
		return nil, cmp.Or[error](err, Skip("The revision from before the release is no longer kept."))
	}
	next := s.App
	// If the app's own rollback came first, that has left only the scale and the labels to restore.
	if stored.Rollout == c.GetGeneration() && s.rollbackOf(c) == nil {
		target, err := s.History.Proven(s.App, before)
		if err != nil {
			return nil, err
		}
		if next, err = s.rollBack(target); err != nil {
			return nil, err
		}
		if next != s.App && next.GetRollback().GetIrreversible() && !r.IsUndoneByHand() {
			return nil, Skip("Its migration is irreversible, so only a rollback by hand goes back.")
		}
	}
	next = proto.CloneOf(next)
	if next.Annotations = s.App.GetAnnotations(); before.Snapshot != nil && maps.Equal(next.GetAnnotations(), stored.GetAnnotations()) {
		next.Annotations = before.GetAnnotations()
	}
	if proto.Equal(scaleOf(s.App.GetSpec()), scaleOf(stored.GetSpec())) {
		next.Spec.Replicas, next.Spec.Autoscaling = before.GetSpec().Replicas, before.GetSpec().GetAutoscaling()
		if s.App.GetSpec().GetAutoscaling() != nil && next.Spec.Replicas == nil && next.Spec.Autoscaling == nil {
			next.Spec.Replicas = new(spec.FewestPods(next.GetSpec())) // An app that leaves autoscaling has to name the default.
		}
	}
	return next, nil
}

func scaleOf(s *pb.AppServiceSpec) *pb.AppServiceSpec {
	return &pb.AppServiceSpec{Replicas: s.Replicas, Autoscaling: s.GetAutoscaling()}
}

// Undone records that the undoing of a change is stored.
func (r *Record) Undone(i int, app *pb.AppService) {
	c := r.Changes[i]
	c.State, c.Summary, r.Notes.Changes[i].UndoGeneration = pb.Change_ROLLING_BACK, "", app.GetGeneration()
	c.CrossesMigration = app.GetRolloutGeneration() > c.GetGeneration() && len(app.GetRollback().GetCrossedMigrations()) > 0
}

// Skipped records that a change is left as it is.
func (r *Record) Skipped(i int, why Skip) {
	r.Changes[i].State, r.Changes[i].Summary = pb.Change_SKIPPED, string(why)
}

// UndoRefused records that the undoing of a change could not be stored.
func (r *Record) UndoRefused(i int, problems []*pb.Problem) {
	r.Skipped(i, Skip("Undoing it was refused with "+problems[0].GetReason()+"."))
	r.Changes[i].Problems, r.Notes.Changes[i].UndoFailed = append(r.Changes[i].GetProblems(), problems...), true
}
