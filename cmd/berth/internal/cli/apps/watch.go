package apps

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

func watchCommand(s *session.Session) *cobra.Command {
	var options selection
	command := &cobra.Command{
		Use:   "watch [NAME]",
		Short: "Print apps as they change",
		Long: `Print the state of an app, or of an environment's apps, and then each change until Ctrl-C.
It goes on through a server's restart. With -o json, each event is one line.`,
		Example:           "  berth watch web\n  berth watch -A --filter 'state = FAILED' -o json",
		Args:              session.Arguments,
		ValidArgsFunction: session.FirstArgument(s.CompleteApps),
		RunE:              func(command *cobra.Command, args []string) error { return watch(command.Context(), s, args, options) },
	}
	options.addFlags(command)
	return command
}

func watch(ctx context.Context, s *session.Session, args []string, options selection) error {
	name, err := scope(ctx, s, args, options.all)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	log := changeLog{print: s.Print, last: map[string]string{}}
	for event, err := range s.API.Watch(ctx, &pb.WatchAppServicesRequest{Environment: name.Environment, AppService: name.ID, Filter: options.filter}) {
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		case s.Print.Format == output.Table:
			log.add(event)
		case event.GetAppService() != nil:
			if err := s.Print.Streamed(event); err != nil {
				return err
			}
		}
	}
	return nil
}

// changeLog prints a line for each change that shows.
type changeLog struct {
	print *output.Printer
	// last has what was last printed of each app, by uid.
	last  map[string]string
	width int
	begun bool
}

func (l *changeLog) add(event *pb.WatchAppServicesResponse) {
	app := event.GetAppService()
	if app == nil && !l.begun {
		l.print.Asidef("No apps yet; watching for some.")
	}
	if l.begun = true; app == nil {
		return
	}
	state := fmt.Sprintf("%-11s  %-5s  generation %d  %s", view.State(app), view.ReadyPods(app), app.GetGeneration(), app.GetSpec().GetImage())
	for _, problem := range app.GetStatus().GetProblems() {
		state += "  " + problem.GetReason()
	}
	switch {
	case event.GetType() == pb.WatchAppServicesResponse_DELETED:
		state = "DELETED"
		delete(l.last, app.GetUid())
	case l.last[app.GetUid()] == state:
		return
	default:
		l.last[app.GetUid()] = state
	}
	name := view.ShortName(app.GetName())
	l.width = max(l.width, len(name))
	l.print.Notef("%s  %-*s  %s", time.Now().Format(time.TimeOnly), l.width, name, state)
}
