package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/cli/output"
)

type applyOptions struct {
	paths   []string
	dryRun  bool
	wait    bool
	timeout time.Duration
}

func newApplyCommand(s *session) *cobra.Command {
	var options applyOptions
	command := &cobra.Command{
		Use:   "apply -f FILE|DIR|-",
		Short: "Create or replace apps from YAML or JSON files",
		Long: `Create or replace apps from YAML or JSON files.

A document is an AppService in the API's form (name, labels, annotations, spec)
or a berth.dev/v1 custom resource. All are checked before any is applied.`,
		Example: "  berth apply -e dev -f web.yaml --wait\n  berth apply -e prod -f apps/ --dry-run",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("put -f before each file, as in -f %s", args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error { return s.apply(command.Context(), options) },
	}
	command.Flags().StringArrayVarP(&options.paths, "file", "f", nil, "`path` of a file or folder, or - for standard input; can be repeated")
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "check and report, but store nothing")
	command.Flags().BoolVar(&options.wait, "wait", false, "wait until every app is ready")
	addTimeoutFlag(command, &options.timeout)
	return command
}

func (s *session) apply(ctx context.Context, options applyOptions) error {
	intents, err := s.readIntents(ctx, options.paths)
	if err != nil {
		return err
	}
	if err := s.connect(ctx); err != nil {
		return err
	}
	previews, err := s.previewAll(ctx, intents)
	if err != nil {
		return err
	}
	if options.dryRun {
		var apps []*pb.AppService
		for _, preview := range previews {
			s.print.Notef("%s (dry run)", preview)
			apps = append(apps, preview.after)
		}
		return output.List(&s.print, apps, nil)
	}
	apps, err := s.writeAll(ctx, intents)
	if err == nil && options.wait {
		err = s.awaitAll(ctx, apps, time.Now().Add(options.timeout))
	}
	return errors.Join(err, output.List(&s.print, apps, nil))
}

// previewAll asks the server about every intent, and gathers all that it would refuse.
func (s *session) previewAll(ctx context.Context, intents []intent) ([]change, error) {
	previews := make([]change, len(intents))
	var refusals []error
	for i, intent := range intents {
		var err error
		if previews[i], err = s.put(ctx, intent, validateOnly); err == nil {
			continue
		}
		if !isAboutApp(err) {
			return nil, err
		}
		refusals = append(refusals, s.blame(intent, err))
	}
	if err := joinFailures(refusals); err != nil {
		return nil, nothingApplied(err)
	}
	return previews, nil
}

// writeAll stores the intents in order, and returns the apps that it got to.
func (s *session) writeAll(ctx context.Context, intents []intent) (apps []*pb.AppService, err error) {
	for i, intent := range intents {
		change, err := s.put(ctx, intent, commit)
		if err != nil {
			return apps, fmt.Errorf("%w\nStopped after %d of %d apps; it is safe to apply again", s.blame(intent, err), i, len(intents))
		}
		s.print.Notef("%s", change)
		apps = append(apps, change.after)
	}
	return apps, nil
}

// awaitAll waits for the generations that were written, and brings apps up to
// date. The waits run together, so each sees its own rollout end.
func (s *session) awaitAll(ctx context.Context, apps []*pb.AppService, deadline time.Time) error {
	errs := make([]error, len(apps))
	var waits sync.WaitGroup
	for i, app := range apps {
		waits.Go(func() {
			if apps[i], errs[i] = s.awaitReady(ctx, rolloutOf(app), deadline); errs[i] == nil {
				s.print.Notef("%s is ready", rolloutOf(app))
			}
		})
	}
	waits.Wait()
	return joinFailures(errs)
}
