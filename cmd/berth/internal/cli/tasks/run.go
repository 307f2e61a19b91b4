package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

type runFlags struct {
	session.Write
	job                    string
	revision               int32
	setEnv                 []string
	timeout                time.Duration
	keepEntrypoint, noWait bool
}

func runCommand(s *session.Session) *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run NAME -- COMMAND [ARGUMENT...]",
		Short: "Run a command once with an app's image, or one of its jobs now",
		Long: `Run a command once, in a new pod with an app's image, variables and files.

It prints the output as it comes, and exits with the command's code. Ctrl-C leaves the task running.`,
		Example: "  berth run web -- rake db:seed\n  berth run web --job backup\n  berth run web --revision 12 --task-timeout 2h -- ./backfill",
		Args: func(command *cobra.Command, args []string) error {
			switch dash := command.ArgsLenAtDash(); {
			case len(args) == 0 || dash == 0:
				return errors.New("berth run lacks the argument NAME")
			case len(args) > 1 && dash != 1:
				return fmt.Errorf("put -- between the app and the command, as in berth run %s -- %s", args[0], strings.Join(args[1:], " "))
			case (len(args) > 1) == (f.job != ""):
				return errors.New("give either a command after --, or --job")
			}
			return nil
		},
		ValidArgsFunction: session.FirstArgument(s.CompleteApps),
		RunE: func(command *cobra.Command, args []string) error {
			return f.run(command.Context(), s, args[0], args[1:])
		},
	}
	flags := command.Flags()
	flags.StringVar(&f.job, "job", "", "run the scheduled job with this `name` now, in place of a command")
	flags.Int32Var(&f.revision, "revision", 0, "the `number` of the revision to run with; by default the last that was ready")
	flags.StringArrayVar(&f.setEnv, "set-env", nil, "set a variable for this task, as `NAME=VALUE`; can be repeated")
	flags.DurationVar(&f.timeout, "task-timeout", 0, "stop the task after this `time`; by default 1h, and at most 24h")
	flags.BoolVar(&f.keepEntrypoint, "keep-entrypoint", false, "pass the command to the image's entrypoint as arguments, instead of replacing that")
	flags.BoolVar(&f.noWait, "no-wait", false, "print the task's id and return, without its output")
	f.AddFlags(command)
	f.AddBreakGlassFlag(command)
	return command
}

func (f *runFlags) task(words []string) (*pb.Task, error) {
	task := &pb.Task{Command: words, Job: f.job, Revision: f.revision}
	if f.keepEntrypoint {
		task.Command, task.Args = nil, words
	}
	if f.timeout != 0 {
		if f.timeout < time.Second || f.timeout > 24*time.Hour {
			return nil, exit.Usagef("--task-timeout must be from 1s to 24h, and is %s", f.timeout)
		}
		task.TimeoutSeconds = new(int32(f.timeout.Seconds()))
	}
	for _, pair := range f.setEnv {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, exit.Usagef("--set-env takes NAME=VALUE, not %q", pair)
		}
		task.Env = append(task.Env, &pb.EnvVar{Name: name, Value: &value})
	}
	return task, nil
}

func (f *runFlags) run(ctx context.Context, s *session.Session, argument string, words []string) error {
	task, err := f.task(words)
	if err != nil {
		return err
	}
	name, err := s.App(ctx, argument)
	if err != nil {
		return err
	}
	app, err := s.GetApp(ctx, name)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	task, err = s.API.CreateTask(ctx, &pb.CreateTaskRequest{
		Environment: name.Environment, AppServiceId: name.ID, Task: task, Message: f.Message, BreakGlass: f.BreakGlass, ValidateOnly: f.DryRun,
	})
	switch short := view.ShortName(app.GetName()); {
	case err != nil && ctx.Err() != nil:
		return exit.With(exit.Interrupted, fmt.Errorf("stopped before the server answered; berth task list %s shows whether the task was started", short))
	case err != nil:
		return err
	case f.DryRun:
		s.Print.Notef("%s would run the task with revision %d (%s)%s", short, task.GetRevision(), task.GetImage(), view.DryRun(true))
		return output.One(s.Print, task, nil)
	default:
		s.Print.Asidef("%s runs task %s, with revision %d (%s)", short, view.ID(task), task.GetRevision(), task.GetImage())
	}
	if f.noWait {
		s.Print.Notef("%s", view.ID(task))
		return output.One(s.Print, task, nil)
	}
	task, err = follow(ctx, s, task, cmp.Or(app.GetSpec().GetContainerName(), name.ID))
	return errors.Join(err, output.One(s.Print, task, nil))
}

// goesOn tells someone who has lost sight of a task how to find it again.
func goesOn(task *pb.Task) string {
	app, id, _ := names.ParseTask(task.GetName())
	return fmt.Sprintf("the task goes on\n  to follow it: berth task logs %[1]s %[2]s --follow\n  to stop it:   berth task cancel %[1]s %[2]s", view.ShortName(app.String()), id)
}
