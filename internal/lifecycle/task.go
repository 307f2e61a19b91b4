package lifecycle

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
)

const (
	// TaskStartWindow is how long a task may take to start.
	TaskStartWindow = 10 * time.Minute
	// longestTask stands in for the timeout of a run that only its cluster knows.
	longestTask = 24 * time.Hour
)

// Task is a task, with what the API does not show of it.
type Task struct {
	*pb.Task
	// RunUID is the uid of the one Job that may run it. No Job is started before this is stored, and it never changes.
	RunUID string
	// Inherited says that the database may have gone back in time since the task was made, and so may have lost its RunUID.
	Inherited bool
	// Launch is the app to make its Job from, for as long as that is needed. Its one job is what to run.
	Launch *pb.AppService
}

// HasEnded reports whether a task is over, as far as Berth can tell.
func HasEnded(task *pb.Task) bool {
	return task.GetState() != pb.Task_PENDING && task.GetState() != pb.Task_RUNNING
}

// neverRan reports whether it is certain that no Job has been let run the task.
func (t *Task) neverRan() bool { return t.RunUID == "" && !t.Inherited }

// Action returns what the cluster should do about a task that has not ended.
func (t *Task) Action() pb.TaskOrder_Action {
	switch {
	case t.neverRan():
		return pb.TaskOrder_PREPARE
	case t.RunUID == "":
		return pb.TaskOrder_REPORT
	case t.GetCancelTime() != nil:
		return pb.TaskOrder_CANCEL
	case t.Launch != nil && t.GetState() == pb.Task_PENDING:
		return pb.TaskOrder_START
	default:
		return pb.TaskOrder_REPORT
	}
}

// Cancel returns the task after a caller has asked for it to be stopped.
func (t *Task) Cancel(now time.Time) *pb.Task {
	if HasEnded(t.Task) || t.GetCancelTime() != nil {
		return t.Task
	}
	next := proto.CloneOf(t.Task)
	if next.CancelTime = timestamppb.New(now); t.neverRan() {
		next.State, next.EndTime, next.Problems = pb.Task_CANCELLED, next.GetCancelTime(), nil
	}
	return next
}

// ReportedTask returns a task that only its cluster has told of, before it has accepted that report. It returns nil if there is no such Job.
func ReportedTask(report *pb.TaskReport) *Task {
	seen := report.GetTask()
	if report.GetRunUid() == "" || pb.Task_Kind_name[int32(seen.GetKind())] == "" || !seen.GetCreateTime().IsValid() {
		return nil
	}
	return &Task{RunUID: report.GetRunUid(), Task: &pb.Task{
		Name: seen.GetName(), Kind: seen.GetKind(), Job: seen.GetJob(), Revision: seen.GetRevision(), State: pb.Task_PENDING,
		CreateTime: seen.GetCreateTime(), UpdateTime: seen.GetCreateTime(), Etag: report.GetRunUid(),
	}}
}

// Accept takes a cluster's report. A task that has ended stays so, unless it is LOST or its Job turns out to have started.
func (t *Task) Accept(report *pb.TaskReport, now time.Time) {
	seen := report.GetTask()
	hasJob := seen.GetCreateTime() != nil && report.GetRunUid() != "" && cmp.Or(t.RunUID, report.GetRunUid()) == report.GetRunUid()
	switch {
	case seen.GetState() == pb.Task_STATE_UNSPECIFIED, seen.GetState() > pb.Task_LOST:
	case hasJob && t.RunUID == "" && seen.GetStartTime() != nil:
		// A restore lost the task, and its request was repeated. It may since have been cancelled or given up as one that never ran.
		t.RunUID, t.EndTime = report.GetRunUid(), nil
		t.follow(seen, now)
	case HasEnded(t.Task) && (t.GetState() != pb.Task_LOST || !hasJob || !HasEnded(seen)):
	case hasJob:
		t.RunUID = report.GetRunUid()
		t.follow(seen, now)
	case t.neverRan() && seen.GetState() == pb.Task_FAILED:
		t.end(pb.Task_FAILED, now, seen.GetProblems())
	case t.neverRan():
		t.Problems = seen.GetProblems()
	case seen.GetState() == pb.Task_LOST || seen.GetCreateTime() != nil:
		t.end(pb.Task_LOST, now, only(reason.TaskLost, "The cluster has no record of it. Its Job was deleted, the cluster was rebuilt, or the database was restarted or restored before it had one."))
	}
}

func (t *Task) follow(seen *pb.Task, now time.Time) {
	if t.GetStartTime() != nil && seen.GetStartTime() == nil && !HasEnded(seen) {
		return
	}
	t.State, t.Problems, t.ExitCode = seen.GetState(), seen.GetProblems(), seen.ExitCode
	t.Image, t.StartTime = cmp.Or(seen.GetImage(), t.GetImage()), cmp.Or(t.GetStartTime(), seen.GetStartTime())
	if HasEnded(seen) {
		t.EndTime = cmp.Or(seen.GetEndTime(), timestamppb.New(now))
	}
}

func (t *Task) end(state pb.Task_State, now time.Time, problems []*pb.Problem) {
	t.State, t.EndTime, t.Problems = state, timestamppb.New(now), problems
}

// Due returns when a task that has not ended is given up, unless its cluster is still telling of its Job.
func (t *Task) Due() time.Time {
	startBy := t.GetCreateTime().AsTime().Add(TaskStartWindow)
	if t.RunUID == "" {
		return startBy
	}
	return startBy.Add(cmp.Or(time.Duration(t.GetTimeoutSeconds())*time.Second, longestTask))
}

// GiveUp ends a task that is past its due time, or whose cluster is gone.
func (t *Task) GiveUp(now time.Time) {
	switch {
	case !t.neverRan():
		t.end(pb.Task_LOST, now, only(reason.TaskLost, "Its cluster has not said how it ended."))
	case len(t.GetProblems()) > 0:
		t.end(pb.Task_FAILED, now, t.GetProblems())
	default:
		t.end(pb.Task_FAILED, now, only(reason.TaskNotStarted, "The cluster did not take it in time. Its reconciler is not connected, or is too old for tasks."))
	}
}
