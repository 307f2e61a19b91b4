package cli

import (
	"context"
	"errors"
	"fmt"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/cli/manifest"
	"berth.dev/berth/internal/names"
)

// intent is a document, and the app that it is for.
type intent struct {
	name     names.App
	document manifest.Document
}

// readIntents reads the files at paths. It fails unless every document is
// valid and names an app of its own.
func (s *session) readIntents(ctx context.Context, paths []string) ([]intent, error) {
	if len(paths) == 0 {
		return nil, usagef("no files given; add -f FILE, -f FOLDER, or -f - for standard input")
	}
	documents, faults := manifest.Read(paths, s.stdin)
	var intents []intent
	seen := map[names.App]manifest.Position{}
	for _, document := range documents {
		name, err := parseAppName(document.Name, s.environment)
		switch first, repeated := seen[name]; {
		case errors.Is(err, errNoEnvironment):
			if len(faults) == 0 {
				return nil, s.askForEnvironment(ctx)
			}
		case err != nil:
			faults = append(faults, document.Fault("name", err.Error()))
		case repeated:
			faults = append(faults, document.Fault("name", fmt.Sprintf("%s is already defined at %s; keep one", name.ID, first)))
		default:
			seen[name] = document.Position
			intents = append(intents, intent{name, document})
		}
	}
	if len(faults) > 0 {
		return nil, nothingApplied(exitError{ExitUsage, faults})
	}
	return intents, nil
}

// blame points the server's refusal of an intent at the lines that caused it.
func (s *session) blame(intent intent, err error) error {
	var faults manifest.Faults
	for _, violation := range client.Violations(err) {
		faults = append(faults, intent.document.Fault(violation.GetField(), violation.GetDescription()))
	}
	if len(faults) > 0 {
		return exitError{ExitUsage, faults}
	}
	return fmt.Errorf("%s: %w", intent.document.Position, s.explain(err))
}

// isAboutApp reports whether a failure is one app's own, so that the next may fare better.
func isAboutApp(err error) bool {
	return len(client.Violations(err)) > 0 || client.Reason(err) == pb.Failure_BEING_DELETED
}

func nothingApplied(err error) error { return fmt.Errorf("%w\nNothing was applied", err) }
