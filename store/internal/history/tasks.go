package history

import (
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// OfTask describes a change of a task, as events of its app. before is nil for one that a caller has just made.
// They do not hold the command, as viewers and webhooks get them.
func OfTask(appUID string, before, after *pb.Task) []*pb.Event {
	app, id, _ := names.ParseTask(after.GetName())
	about := func(kind pb.Event_Type, format string, args ...any) []*pb.Event {
		return []*pb.Event{{
			Type: kind, Resource: app.String(), Uid: appUID, Task: id, Job: after.GetJob(), Generation: after.GetRevision(), Image: after.GetImage(),
			Summary: fmt.Sprintf(format, args...), Problems: withoutMessages(after.GetProblems()),
		}}
	}
	switch state := after.GetState(); {
	case before == nil && after.GetJob() != "":
		return about(pb.Event_TASK_CREATED, "Started job %s of revision %d, as task %s.", after.GetJob(), after.GetRevision(), id)
	case before == nil:
		return about(pb.Event_TASK_CREATED, "Started task %s, with revision %d.", id, after.GetRevision())
	case before.GetCancelTime() == nil && after.GetCancelTime() != nil:
		return about(pb.Event_TASK_CANCELLED, "Cancelled task %s.", id)
	case state == before.GetState(), after.GetKind() == pb.Task_SCHEDULED:
		return nil // A schedule's failures are JOB_FAILED, and its successes are no news.
	case state == pb.Task_SUCCEEDED:
		return about(pb.Event_TASK_SUCCEEDED, "Task %s succeeded.", id)
	case state == pb.Task_FAILED:
		return about(pb.Event_TASK_FAILED, "Task %s failed.", id)
	case state == pb.Task_LOST:
		return about(pb.Event_TASK_FAILED, "Task %s is lost: no one can tell how it ended.", id)
	default:
		return nil
	}
}
