package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec/dependencies"
)

// intent is a document, and the resource that it is for.
type intent struct {
	manifest.Document
	// name is the full resource name.
	name       string
	keepImages bool
}

func (i intent) app() names.App {
	name, _ := names.ParseApp(i.name)
	return name
}

// readIntents reads the files at paths, and puts them in the order of the writes.
// It fails unless every document is valid and names a resource of its own.
func readIntents(ctx context.Context, s *session.Session, paths []string, overlay session.Overlay) ([]intent, error) {
	if _, err := s.Target(); err != nil {
		return nil, err
	}
	documents, faults := manifest.Read(paths, s.Stdin)
	if len(faults) == 0 {
		documents, faults = overlay.Patch(s, documents)
	}
	var intents []intent
	seen := map[string]manifest.Position{}
	for _, document := range documents {
		name, err := fullName(s, document)
		switch first, repeated := seen[name]; {
		case errors.Is(err, session.ErrNoEnvironment):
			if len(faults) == 0 {
				return nil, s.AskForEnvironment(ctx)
			}
		case err != nil:
			faults = append(faults, document.Fault("name", err.Error()))
		case repeated:
			faults = append(faults, document.Fault("name", fmt.Sprintf("%s is already defined at %s; keep one", names.ID(name), first)))
		default:
			seen[name] = document.Position
			intents = append(intents, intent{document, name, overlay.KeepImages})
		}
	}
	if len(faults) > 0 {
		return nil, exit.With(exit.Usage, faults)
	}
	slices.SortStableFunc(intents, func(a, b intent) int { return cmp.Compare(a.Kind, b.Kind) })
	return dependencies.First(intents, func(i intent) (string, []*pb.Dependency) { return i.name, i.App().GetSpec().GetDependsOn() }), nil
}

func fullName(s *session.Session, document manifest.Document) (string, error) {
	if document.Kind == manifest.AppService {
		name, err := s.ParseApp(document.Name)
		return name.String(), err
	}
	collection := names.Cluster("")
	if document.Kind == manifest.Environment {
		collection = names.Environment("")
	}
	id := strings.TrimPrefix(document.Name, collection)
	return collection + id, session.CheckID("id", id)
}

// blame points the server's refusal of an intent at the lines that caused it.
func (i intent) blame(s *session.Session, err error) error {
	if _, placed := errors.AsType[manifest.Faults](err); placed {
		return err
	}
	var faults manifest.Faults
	for _, violation := range client.Violations(err) {
		faults = append(faults, i.Fault(violation.GetField(), violation.GetDescription()))
	}
	if len(faults) > 0 {
		return exit.With(exit.Usage, faults)
	}
	return fmt.Errorf("%s: %w", i.Position, s.Explain(err))
}

// isAboutIntent reports whether a failure is one intent's own, so that the next may fare better.
func isAboutIntent(err error) bool {
	return len(client.Violations(err)) > 0 ||
		slices.Contains([]pb.Failure_Reason{pb.Failure_BEING_DELETED, pb.Failure_POLICY_VIOLATION}, client.Reason(err))
}
