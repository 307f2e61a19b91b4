package files

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/rollout"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

type applyOptions struct {
	paths   []string
	write   session.Write
	rollout rollout.Flags
}

func applyCommand(s *session.Session) *cobra.Command {
	var options applyOptions
	command := &cobra.Command{
		Use:   "apply -f FILE|DIR|-",
		Short: "Create or replace apps, environments and clusters from files",
		Long: `Create or replace apps, environments and clusters from YAML or JSON files, and follow the rollouts.

An app is written in the API's form (name, labels, annotations, spec) or as a
berth.dev/v1 custom resource. The others have "kind: Environment" or
"kind: Cluster". All are checked before any is applied.`,
		Example: "  berth apply -e dev -f web.yaml\n  berth apply -e prod -f apps/ -m 'Release 42' --no-wait",
		RunE:    func(command *cobra.Command, _ []string) error { return options.run(command.Context(), s) },
	}
	session.AddFileFlag(command, &options.paths, "`path` of a file or folder")
	options.write.AddFlags(command)
	options.write.AddBreakGlassFlag(command)
	options.rollout.Add(command)
	return command
}

func (o *applyOptions) run(ctx context.Context, s *session.Session) error {
	changes, err := makePlan(ctx, s, o.paths, o.write)
	if err == nil {
		err = checkOverwrites(changes)
	}
	if err != nil {
		return fmt.Errorf("%w\nNothing was applied", s.Explain(err))
	}
	var resources []manifest.Resource
	var apps []*pb.AppService
	for n, c := range changes {
		if !o.write.DryRun {
			if c, err = put(ctx, s, c.intent, o.write); err != nil {
				err = fmt.Errorf("%w\nStopped after %d of %d; it is safe to apply again", c.blame(s, err), n, len(changes))
				break
			}
		}
		s.Print.Notef("%s%s", c, view.DryRun(o.write.DryRun))
		if app, ok := c.after.(*pb.AppService); ok {
			apps = append(apps, app)
		} else {
			resources = append(resources, c.after)
		}
	}
	if err == nil && !o.write.DryRun && o.rollout.Waits() {
		apps, err = rollout.Await(ctx, s, rollout.Of(apps...), o.rollout.Timeout)
	}
	for _, app := range apps {
		resources = append(resources, app)
	}
	return errors.Join(err, output.List(s.Print, resources, nil))
}

func checkOverwrites(changes []change) error {
	refusals := make([]error, len(changes))
	for i, c := range changes {
		refusals[i] = c.checkOverwrite()
	}
	return exit.Join(refusals...)
}
