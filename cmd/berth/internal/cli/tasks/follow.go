package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/logs"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

func hasEnded(task *pb.Task) bool {
	return task.GetState() != pb.Task_PENDING && task.GetState() != pb.Task_RUNNING
}

// follow prints the output of a task's container until the task has ended. Unless it has succeeded, the error has its exit code.
func follow(ctx context.Context, s *session.Session, task *pb.Task, container string) (*pb.Task, error) {
	target := s.Print
	if target.Format != output.Table {
		// The standard output is for the task as an object.
		target = &output.Printer{Out: s.Print.Err, Err: s.Print.Err, Format: output.Table}
	}
	printer := logs.NewPrinter(target, logs.Style{Bare: true, Main: container})
	printing, stopPrinting := context.WithCancel(ctx)
	defer stopPrinting()
	request, printed := logsOf(task), make(chan error, 1)
	request.Follow, request.Container = true, container
	go func() { printed <- printOutput(printing, s, request, printer) }()

	task, err := await(ctx, s, task)
	if err != nil || task.GetStartTime() == nil || task.GetState() == pb.Task_LOST {
		stopPrinting() // There may be no pod, whose end would end the stream.
	}
	if err := <-printed; err != nil && printing.Err() == nil {
		s.Print.Warnf("the output is not complete: %v", s.Explain(err))
	}
	if ctx.Err() != nil && !hasEnded(task) {
		return task, exit.With(exit.Interrupted, fmt.Errorf("stopped following; %s", goesOn(task)))
	}
	if err != nil {
		return task, fmt.Errorf("%w\nunless it has ended, %s", s.Explain(err), goesOn(task))
	}
	return task, judge(task, printer.Lines > 0)
}

// printOutput waits for a cluster that is away, as the task does.
func printOutput(ctx context.Context, s *session.Session, request *pb.StreamLogsRequest, printer *logs.Printer) error {
	for pause := new(client.Backoff); ; {
		if err := logs.Follow(ctx, s.API, request, printer); !errors.Is(err, client.ErrClusterDisconnected) || !pause.Wait(ctx, err) {
			return err
		}
	}
}

func logsOf(task *pb.Task) *pb.StreamLogsRequest {
	app, id, _ := names.ParseTask(task.GetName())
	return &pb.StreamLogsRequest{Environment: app.Environment, AppServiceId: app.ID, Task: id, Tail: new(int32(-1))}
}

// await returns a task once it has ended, and says meanwhile what keeps it from starting.
func await(ctx context.Context, s *session.Session, task *pb.Task) (*pb.Task, error) {
	app, id, _ := names.ParseTask(task.GetName())
	for said := []string(nil); !hasEnded(task); {
		if problems := view.Problems(task.GetProblems()); !slices.Equal(problems, said) {
			for _, line := range problems {
				s.Print.Asidef("%s", line)
			}
			said = problems
		}
		latest, err := s.API.WaitTask(ctx, &pb.WaitTaskRequest{Environment: app.Environment, AppServiceId: app.ID, TaskId: id, Timeout: durationpb.New(5 * time.Second)})
		if err != nil {
			return task, err
		}
		task = latest
	}
	return task, nil
}

// judge returns the error for how a task ended, or nil if that was well. Output that has been shown is not repeated.
func judge(task *pb.Task, shown bool) error {
	if task.GetState() == pb.Task_SUCCEEDED {
		return nil
	}
	task = proto.CloneOf(task)
	for _, problem := range task.GetProblems() {
		if shown {
			problem.LogTail = ""
		}
	}
	code := exit.Error
	if own := task.GetExitCode(); 0 < own && own < 256 {
		code = exit.Code(own)
	}
	lines := append([]string{fmt.Sprintf("task %s is %s", view.ID(task), task.GetState())}, view.Problems(task.GetProblems())...)
	return exit.With(code, errors.New(strings.Join(lines, "\n")))
}
