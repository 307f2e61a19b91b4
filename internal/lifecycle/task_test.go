package lifecycle_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
)

func TestATaskIsGivenUpAsNotStartedOnlyIfThatIsCertain(t *testing.T) {
	made := time.Unix(1e9, 0)
	for name, test := range map[string]struct {
		task   lifecycle.Task
		action pb.TaskOrder_Action
		due    time.Duration
		state  pb.Task_State
	}{
		"no Job":                  {lifecycle.Task{}, pb.TaskOrder_PREPARE, 10 * time.Minute, pb.Task_FAILED},
		"no Job, after a restore": {lifecycle.Task{Inherited: true}, pb.TaskOrder_REPORT, 10 * time.Minute, pb.Task_LOST},
		"a Job":                   {lifecycle.Task{RunUID: "job"}, pb.TaskOrder_START, 11 * time.Minute, pb.Task_LOST},
	} {
		task := &test.task
		task.Launch, task.Task = new(pb.AppService), &pb.Task{State: pb.Task_PENDING, CreateTime: timestamppb.New(made), TimeoutSeconds: new(int32(60))}
		require.Equal(t, test.action, task.Action(), name)
		require.Equal(t, test.due, task.Due().Sub(made), name)
		task.GiveUp(task.Due())
		require.Equal(t, test.state, task.GetState(), name)
	}
}

func TestATaskNeverGoesBackwards(t *testing.T) {
	now := timestamppb.Now()
	task := &lifecycle.Task{Task: &pb.Task{State: pb.Task_PENDING}}
	for _, step := range []struct {
		seen  *pb.Task
		state pb.Task_State
	}{
		{&pb.Task{State: pb.Task_RUNNING, StartTime: now}, pb.Task_RUNNING},
		{&pb.Task{State: pb.Task_PENDING}, pb.Task_RUNNING},
		{&pb.Task{State: 99}, pb.Task_RUNNING},
		{&pb.Task{State: pb.Task_SUCCEEDED}, pb.Task_SUCCEEDED},
		{&pb.Task{State: pb.Task_LOST}, pb.Task_SUCCEEDED},
		{&pb.Task{State: pb.Task_RUNNING, StartTime: now}, pb.Task_SUCCEEDED},
	} {
		step.seen.CreateTime = now
		task.Accept(&pb.TaskReport{Task: step.seen, RunUid: "job"}, now.AsTime())
		require.Equal(t, step.state, task.GetState(), "after %v", step.seen)
	}
}
