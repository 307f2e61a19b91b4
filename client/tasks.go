package client

import (
	"context"
	"fmt"
	"iter"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// TaskError is a task that has not succeeded.
type TaskError struct{ Task *pb.Task }

func (e *TaskError) Error() string {
	text := fmt.Sprintf("%s: %s", e.Task.GetName(), e.Task.GetState())
	for _, problem := range e.Task.GetProblems() {
		text += fmt.Sprintf("; %s: %s", problem.GetReason(), problem.GetMessage())
	}
	return text
}

// Is matches [context.DeadlineExceeded] if the task had not ended when the wait did.
func (e *TaskError) Is(target error) bool {
	return target == context.DeadlineExceeded && isUnfinished(e.Task)
}

func isUnfinished(task *pb.Task) bool {
	return task.GetState() == pb.Task_PENDING || task.GetState() == pb.Task_RUNNING
}

// Tasks yields an app's tasks, newest first.
func (c *Client) Tasks(ctx context.Context, request *pb.ListTasksRequest) iter.Seq2[*pb.Task, error] {
	return paged(ctx, request, c.ListTasks, (*pb.ListTasksResponse).GetTasks)
}

// RunTask starts a task and then does as [Client.WaitSucceeded]. The task that it
// returns is nil only if the write failed. With ValidateOnly it does not wait.
func (c *Client) RunTask(ctx context.Context, request *pb.CreateTaskRequest) (*pb.Task, error) {
	task, err := c.CreateTask(ctx, request)
	if err != nil || request.GetValidateOnly() {
		return task, err
	}
	return c.WaitSucceeded(ctx, task)
}

// WaitSucceeded waits for a task to end, for as long as ctx lasts. The end of ctx does not cancel the task.
// Any state but SUCCEEDED is a [TaskError]. It returns the task as it was last seen, even with an error.
func (c *Client) WaitSucceeded(ctx context.Context, task *pb.Task) (*pb.Task, error) {
	app, id, _ := names.ParseTask(task.GetName())
	for last := false; isUnfinished(task) && !last; {
		timeout, isLast := nextWait(ctx)
		latest, err := c.WaitTask(ctx, &pb.WaitTaskRequest{Environment: app.Environment, AppServiceId: app.ID, TaskId: id, Timeout: durationpb.New(timeout)})
		if err != nil {
			return task, err
		}
		task, last = latest, isLast
	}
	if task.GetState() != pb.Task_SUCCEEDED {
		return task, &TaskError{task}
	}
	return task, nil
}
