package files

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/releases"
	"berth.dev/berth/cmd/berth/internal/cli/rollout"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

type applyOptions struct {
	releases.Shipper
	paths     []string
	overlay   session.Overlay
	onFailure releases.OnFailure
}

func applyCommand(s *session.Session) *cobra.Command {
	options := applyOptions{Shipper: releases.Shipper{Session: s}, onFailure: releases.OnFailure(pb.Release_STOP)}
	command := &cobra.Command{
		Use:   "apply -f FILE|DIR|-",
		Short: "Create or replace apps, environments and clusters from files",
		Long: `Create or replace apps, environments and clusters from YAML or JSON files, and follow the rollouts.

An app is written in the API's form (name, labels, annotations, spec) or as a
berth.dev/v1 custom resource. The others have "kind: Environment" or
"kind: Cluster". All are checked before any is applied.

The apps that change are stored as one release, all or nothing. Where approval is
needed, it prints the release's link and returns.`,
		Example: "  berth apply -e dev -f web.yaml\n  berth apply -e prod -f apps/ -m 'Release 42' --no-wait\n  berth apply -e prod -f apps/ --patch prod.yaml --keep-images",
		RunE:    func(command *cobra.Command, _ []string) error { return options.run(command.Context(), s) },
	}
	session.AddFileFlag(command, &options.paths, "`path` of a file or folder")
	options.overlay.AddFlags(command)
	options.AddFlags(command)
	command.Flags().Var(&options.onFailure, "on-failure", "whether a failed rollout undoes all the apps, or leaves them")
	return command
}

func (o *applyOptions) run(ctx context.Context, s *session.Session) error {
	changes, err := makePlan(ctx, s, o.paths, o.overlay, o.Write)
	if err == nil {
		err = checkOverwrites(changes)
	}
	if err != nil {
		return fmt.Errorf("%w\nNothing was applied", s.Explain(err))
	}
	resources, err := o.applyParents(ctx, s, changes)
	var done applied
	if err == nil {
		done, err = o.applyApps(ctx, s, changes)
	}
	failures := []error{err}
	for _, r := range done.releases {
		r, failure := o.Report(ctx, r)
		resources, failures = append(resources, r), append(failures, s.Explain(failure))
	}
	var apps []*pb.AppService
	for _, r := range done.rollouts {
		apps = append(apps, r.App)
	}
	// While a release waits for approval, it is no news that the apps which it leaves alone are ready.
	if err == nil && len(done.releases) == 0 && !o.Write.DryRun && o.Rollout.Waits() {
		apps, err = rollout.Await(ctx, s, done.rollouts, o.Rollout.Timeout)
		failures = append(failures, err)
	}
	// The output has the order of the writes, whichever apps changed.
	places := map[string]int{}
	for n, c := range changes {
		places[c.name] = n
	}
	slices.SortFunc(apps, func(a, b *pb.AppService) int { return cmp.Compare(places[a.GetName()], places[b.GetName()]) })
	for _, app := range apps {
		resources = append(resources, app)
	}
	return exit.Join(append(failures, output.List(s.Print, resources, nil))...)
}

// applyParents writes the clusters and the environments, one by one.
func (o *applyOptions) applyParents(ctx context.Context, s *session.Session, changes []change) (resources []manifest.Resource, err error) {
	for n, c := range changes {
		if c.Kind == manifest.AppService {
			break
		}
		if !o.Write.DryRun {
			if c, err = put(session.Part(ctx, c.name), s, c.intent, false); err != nil {
				return resources, fmt.Errorf("%w\nStopped after %d of %d; it is safe to apply again", c.blame(s, err), n, len(changes))
			}
		}
		s.Print.Notef("%s%s", c, view.DryRun(o.Write.DryRun))
		resources = append(resources, c.after)
	}
	return resources, nil
}

func checkOverwrites(changes []change) error {
	refusals := make([]error, len(changes))
	for i, c := range changes {
		refusals[i] = c.checkOverwrite()
	}
	return exit.Join(refusals...)
}
