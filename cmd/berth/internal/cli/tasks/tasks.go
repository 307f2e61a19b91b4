// Package tasks has the commands that start, show and stop an app's tasks.
package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/logs"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Commands returns berth run and berth task.
func Commands(s *session.Session) []*cobra.Command {
	group := &cobra.Command{Use: "task", Aliases: []string{"tasks"}, Short: "Show and stop an app's tasks, migrations and scheduled runs"}
	return []*cobra.Command{runCommand(s), session.Group(group, listCommand(s), getCommand(s), logsCommand(s), cancelCommand(s))}
}

func listCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use: "list NAME", Short: "List an app's tasks, newest first",
		Example: "  berth task list web\n  berth task list web --filter 'kind = SCHEDULED AND state = FAILED'",
	}
	filter := command.Flags().String("filter", "", "an `expression` on state, kind and job")
	limit := command.Flags().Uint16("limit", 50, "the `number` to show; 0 shows all")
	return s.OnApp(command, func(ctx context.Context, app names.App) error {
		request := &pb.ListTasksRequest{Environment: app.Environment, AppServiceId: app.ID, Filter: *filter, PageSize: session.PageSizeFor(*limit)}
		return session.ShowList(s, "tasks", s.API.Tasks(ctx, request), *limit, columns)
	})
}

var columns = []output.Column[*pb.Task]{
	{Title: "TASK", Cell: view.ID[*pb.Task]},
	{Title: "KIND", Cell: func(task *pb.Task) string { return task.GetKind().String() }},
	{Title: "STATE", Cell: state},
	{Title: "AGE", Cell: view.Age[*pb.Task]},
	{Title: "TOOK", Cell: duration},
	{Title: "RUNS", Cell: func(task *pb.Task) string { return fmt.Sprintf("%.60s", what(task)) }},
}

func state(task *pb.Task) string {
	switch {
	case task.GetCancelTime() != nil && !hasEnded(task):
		return task.GetState().String() + " (stopping)"
	case task.GetExitCode() != 0:
		return fmt.Sprintf("%s (%d)", task.GetState(), task.GetExitCode())
	default:
		return task.GetState().String()
	}
}

func duration(task *pb.Task) string {
	if task.GetStartTime() == nil || task.GetEndTime() == nil {
		return ""
	}
	return task.GetEndTime().AsTime().Sub(task.GetStartTime().AsTime()).Round(time.Second).String()
}

func what(task *pb.Task) string {
	switch {
	case task.GetJob() != "":
		return "job " + task.GetJob()
	case task.GetKind() == pb.Task_PRE_DEPLOY:
		return fmt.Sprint("preDeploy of revision ", task.GetRevision())
	default:
		return strings.Join(slices.Concat(task.GetCommand(), task.GetArgs()), " ")
	}
}

// onTask completes a command whose arguments are an app and one of its tasks.
func onTask(s *session.Session, command *cobra.Command, run func(ctx context.Context, task *pb.Task) error) *cobra.Command {
	return s.OnApp(command, func(ctx context.Context, app names.App) error {
		task, err := s.API.GetTask(ctx, &pb.GetTaskRequest{Environment: app.Environment, AppServiceId: app.ID, TaskId: command.Flags().Arg(1)})
		if err != nil {
			return err
		}
		return run(ctx, task)
	})
}

func getCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "get NAME TASK", Short: "Show how a task is doing, or how it ended", Example: "  berth task get web web-task-k3x7abq2cd"}
	return onTask(s, command, func(_ context.Context, task *pb.Task) error {
		if s.Print.Format != output.Table {
			return output.One(s.Print, task, nil)
		}
		s.Print.Fields(
			output.Titled("Task", view.ID(task)),
			output.Titled("State", state(task)),
			output.Titled("Runs", what(task)),
			output.Titled("Image", task.GetImage()),
			output.Titled("Creator", task.GetCreator()),
			output.Titled("Created", view.Relative(task.GetCreateTime())),
			output.Titled("Started", view.Relative(task.GetStartTime())),
			output.Titled("Took", duration(task)),
		)
		s.Print.Notes(view.Problems(task.GetProblems()))
		return nil
	})
}

func logsCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use: "logs NAME TASK", Short: "Print a task's output", Example: "  berth task logs web web-task-k3x7abq2cd --follow",
		Long: "Print a task's output, which lasts for a day after its end. With --follow, exit with the task's code, as berth run does.",
	}
	follows := command.Flags().BoolP("follow", "f", false, "go on until the task has ended")
	container := command.Flags().String("container", "", "the `name` of a sidecar, to print in place of the command's own output")
	return onTask(s, command, func(ctx context.Context, task *pb.Task) error {
		name, _, _ := names.ParseTask(task.GetName())
		app, err := s.GetApp(ctx, name)
		if err != nil {
			return err
		}
		request := logsOf(task)
		request.Container = cmp.Or(*container, app.GetSpec().GetContainerName(), name.ID)
		if *follows && !hasEnded(task) {
			return followAgain(ctx, s, task, request.GetContainer())
		}
		printer := logs.NewPrinter(s.Print, logs.Style{Bare: true, Main: request.GetContainer()})
		if err := logs.Follow(ctx, s.API, request, printer); err != nil {
			return err
		}
		if printer.Lines == 0 {
			s.Print.Asidef("There is no output. A task's pod has it, which is deleted a day after its end.")
		}
		if *follows {
			return judge(task, printer.Lines > 0)
		}
		return nil
	})
}

func followAgain(ctx context.Context, s *session.Session, task *pb.Task, container string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	task, err := follow(ctx, s, task, container)
	return errors.Join(err, output.One(s.Print, task, nil))
}

func cancelCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use: "cancel NAME TASK", Short: "Stop a task", Example: "  berth task cancel web web-task-k3x7abq2cd",
		Long: "Stop a task, and wait until it has stopped. Its command gets SIGTERM, and is killed after the app's grace period.",
	}
	var write session.Write
	write.AddFlags(command)
	noWait := command.Flags().Bool("no-wait", false, "return without waiting for the task to stop")
	return onTask(s, command, func(ctx context.Context, task *pb.Task) (err error) {
		app, id, _ := names.ParseTask(task.GetName())
		task, err = s.API.CancelTask(ctx, &pb.CancelTaskRequest{Environment: app.Environment, AppServiceId: app.ID, TaskId: id, Message: write.Message, ValidateOnly: write.DryRun})
		if err == nil && !*noWait && !write.DryRun {
			task, err = await(ctx, s, task)
		}
		if err != nil {
			return err
		}
		s.Print.Notef("task %s is %s%s", id, state(task), view.DryRun(write.DryRun))
		return output.One(s.Print, task, nil)
	})
}
