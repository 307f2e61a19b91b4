package files

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/policy"
)

const previewsAtOnce = 8

// plan is what a set of files would change, in the order of the writes.
type plan struct {
	s *session.Session
	// write has the flags of the real write, as a dry run.
	write   session.Write
	changes []change
	// parents has the changes to clusters and environments, by name.
	parents map[string]change
}

// makePlan reads files and checks all that is in them. It writes nothing.
func makePlan(ctx context.Context, s *session.Session, paths []string, overlay session.Overlay, write session.Write) ([]change, error) {
	ctx, write.DryRun = session.WithoutRequestID(ctx), true
	intents, err := readIntents(ctx, s, paths, overlay)
	if err != nil {
		return nil, err
	}
	if err := s.Connect(ctx); err != nil {
		return nil, err
	}
	p := &plan{s: s, write: write, parents: map[string]change{}}
	for kind := range manifest.AppService + 1 {
		if err := p.add(ctx, intents, kind); err != nil {
			return nil, err
		}
	}
	if err := p.checkTogether(ctx); err != nil {
		return nil, err
	}
	return p.changes, p.checkAsReleases(ctx)
}

// add previews the intents of one kind, and gathers all that would be refused.
func (p *plan) add(ctx context.Context, all []intent, kind manifest.Kind) error {
	intents := slices.DeleteFunc(slices.Clone(all), func(i intent) bool { return i.Kind != kind })
	changes, refusals := make([]change, len(intents)), make([]error, len(intents))
	previews, ctx := errgroup.WithContext(ctx)
	previews.SetLimit(previewsAtOnce)
	for n, i := range intents {
		previews.Go(func() (err error) {
			changes[n], err = p.preview(ctx, i)
			if _, local := errors.AsType[spec.Violations](err); local || errors.Is(err, spec.ErrPolicy) {
				refusals[n] = exit.With(exit.Usage, i.Faults(err))
			} else if isAboutIntent(err) {
				refusals[n] = i.blame(p.s, err)
			} else if err != nil {
				return i.blame(p.s, err)
			}
			return nil
		})
	}
	if err := previews.Wait(); err != nil {
		return err
	}
	p.changes = append(p.changes, changes...)
	if kind != manifest.AppService {
		for _, c := range changes {
			p.parents[c.name] = c
		}
	}
	return exit.Join(refusals...)
}

// preview says what an intent would change. The server knows nothing of the set's other
// documents, so what depends on a parent that is yet to be written is judged here.
func (p *plan) preview(ctx context.Context, i intent) (change, error) {
	if err := p.checkNamespace(ctx, i); err != nil {
		return change{intent: i}, err
	}
	parent, inSet := p.parents[parentOf(i)]
	if i.Kind == manifest.AppService {
		c, err := p.previewApp(ctx, i)
		if err == nil && inSet && parent.verb() != view.Unchanged {
			err = p.admit(c, parent.after.(*pb.Environment))
		}
		return c, err
	}
	c, err := put(ctx, p.s, i, true)
	if inSet && parent.before == nil && c.before == nil && isAboutCluster(err) {
		c.after, err = i.wanted(nil), nil
	}
	return c, err
}

// previewApp only works out the result. The server is asked about all apps together.
func (p *plan) previewApp(ctx context.Context, i intent) (change, error) {
	c, body := change{intent: i}, i.App()
	stored, err := p.s.GetApp(ctx, i.app())
	switch {
	case err != nil && !errors.Is(err, client.ErrNotFound):
		return c, err
	case stored.GetRedacted():
		return c, errRedacted(stored)
	case stored != nil:
		c.before = stored
	}
	if i.keepImages {
		body = spec.KeepImages(stored, body)
	}
	next := spec.Apply(stored, body)
	next.Name, c.after = i.name, next
	// Only the server knows which spec was last ready, so until then this may be the way back to it.
	return c, spec.Admit(stored, next, next.GetSpec())
}

// checkNamespace refuses a custom resource that was written for another place than its environment.
func (p *plan) checkNamespace(ctx context.Context, i intent) (err error) {
	if i.Kind != manifest.AppService || i.Namespace == "" {
		return nil
	}
	environment, planned := p.parents[parentOf(i)].after.(*pb.Environment)
	if !planned {
		if environment, err = p.s.API.GetEnvironment(ctx, &pb.GetEnvironmentRequest{EnvironmentId: i.app().Environment}); err != nil {
			return err
		}
	}
	return i.CheckNamespace(environment)
}

func parentOf(i intent) string {
	switch resource := i.Resource.(type) {
	case *pb.Environment:
		return names.Cluster(resource.GetCluster())
	case *pb.AppService:
		return names.Environment(i.app().Environment)
	default:
		return ""
	}
}

func isAboutCluster(err error) bool {
	violations := client.Violations(err)
	return errors.Is(err, client.ErrNotFound) || len(violations) == 1 && violations[0].GetField() == "cluster"
}

// admit holds an app to an environment as the set leaves it.
func (p *plan) admit(c change, environment *pb.Environment) error {
	stored, _ := c.before.(*pb.AppService)
	next := c.after.(*pb.AppService)
	err := cmp.Or(spec.CheckID(names.ID(c.name), next.GetSpec()), policy.Check(stored, next, environment.GetPolicy()))
	if err != nil || p.write.BreakGlass {
		return err
	}
	return spec.CheckFreeze(stored, next, environment)
}
