package files

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/releases"
	"berth.dev/berth/cmd/berth/internal/cli/rollout"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
)

// A batch is kept to half of what a request may take, as its release also holds the diffs.
const (
	batchBytes  = spec.MaxRequestBytes / 2
	batchValues = spec.MaxValues / 4
)

// batch is some apps that are stored together, as one release.
type batch struct {
	changes []change
	draft   *releases.Draft
}

// batchesOf splits the apps that change into as few releases as hold them, and keeps their order.
func batchesOf(changes []change) []*batch {
	return split(slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.verb() == view.Unchanged }))
}

func split(changes []change) (batches []*batch) {
	var bytes, values int
	for _, c := range changes {
		if c.App() == nil {
			continue
		}
		size, count := proto.Size(c.App())+len(c.name), spec.CountValues(c.App())
		if bytes, values = bytes+size, values+count; batches == nil || len(batches[len(batches)-1].changes) == spec.MaxChanges || bytes > batchBytes || values > batchValues {
			batches, bytes, values = append(batches, &batch{draft: releases.NewDraft()}), size, count
		}
		last := batches[len(batches)-1]
		last.changes = append(last.changes, c)
		last.draft.AddApp(c.app(), c.Document, c.keepImages)
	}
	return batches
}

// checkAsReleases has the server try the apps together, so that a host can move between two. It cannot
// try an app whose environment is yet to be made, and it judges by a policy that the set may replace.
func (p *plan) checkAsReleases(ctx context.Context) error {
	var settled, unsettled []change
	for _, c := range p.changes {
		switch parent, inSet := p.parents[parentOf(c.intent)]; {
		case c.isStale(): // That has a refusal of its own.
		case !inSet || parent.verb() == view.Unchanged:
			settled = append(settled, c)
		case parent.before != nil:
			unsettled = append(unsettled, c)
		}
	}
	var refusals []error
	for n, changes := range [][]change{settled, unsettled} {
		for _, b := range batchesOf(changes) {
			_, err := (&releases.Shipper{Session: p.s, Write: p.write}).Create(ctx, b.draft)
			if err != nil && len(client.Violations(err)) == 0 {
				return err
			}
			if n == 0 || !errors.Is(err, client.ErrPolicyViolation) {
				refusals = append(refusals, b.draft.Blame(err))
			}
		}
	}
	return exit.Join(refusals...)
}

// applied is what came of the apps of a set.
type applied struct {
	// rollouts are those of the apps that are stored, changed or not.
	rollouts []rollout.Rollout
	// releases are those that have yet to store their apps, or that may undo them.
	releases []*pb.Release
}

// applyApps stores the apps that change, all or nothing as far as one transaction holds them.
func (o *applyOptions) applyApps(ctx context.Context, s *session.Session, changes []change) (done applied, _ error) {
	batches := batchesOf(changes)
	if len(batches) > 1 {
		s.Print.Asidef("The apps that change do not fit in one transaction, so they go as %d releases, each all or nothing:", len(batches))
		for n, b := range batches {
			s.Print.Asidef("  %d: %d apps, from %s to %s", n+1, len(b.changes), view.ShortName(b.changes[0].name), view.ShortName(b.changes[len(b.changes)-1].name))
		}
	}
	for _, c := range changes {
		if app, isApp := c.after.(*pb.AppService); isApp && (c.verb() == view.Unchanged || o.Write.DryRun) {
			s.Print.Notef("%s%s", c, view.DryRun(o.Write.DryRun))
			done.rollouts = append(done.rollouts, rollout.Of(app)...)
		}
	}
	// A repeat leaves out the batches that were stored, so a batch's key cannot go by its place.
	hasParts := len(split(changes)) > 1
	for n, b := range batches {
		if o.Write.DryRun {
			break
		}
		part := ctx
		if hasParts {
			part = session.Part(ctx, b.changes[0].name)
		}
		b.draft.OnFailure = pb.Release_OnFailure(o.onFailure)
		r, err := o.Create(part, b.draft)
		if err != nil {
			return done, fmt.Errorf("%w\n%s", s.Explain(b.draft.Blame(err)), whatWasStored(err, fmt.Sprintf("the %d apps in release %d of %d", len(b.changes), n+1, len(batches))))
		}
		if err := done.add(ctx, s, r); err != nil {
			return done, err
		}
	}
	return done, nil
}

// whatWasStored says what became of some apps whose release ended with an error.
func whatWasStored(err error, apps string) string {
	if errors.Is(err, client.ErrUnavailable) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return fmt.Sprintf("No answer came for %s, so either all or none of them were stored; berth release list shows which", apps)
	}
	return fmt.Sprintf("None of %s was stored; it is safe to apply again", apps)
}

var verbs = map[pb.Change_Action]string{pb.Change_CREATE: "created", pb.Change_UPDATE: "updated", pb.Change_NONE: view.Unchanged}

func (a *applied) add(ctx context.Context, s *session.Session, r *pb.Release) error {
	if r.GetChanges()[0].GetUid() == "" || r.GetOnFailure() == pb.Release_ROLLBACK {
		a.releases = append(a.releases, r)
		return nil
	}
	apps := make([]*pb.AppService, len(r.GetChanges()))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(previewsAtOnce)
	for i, c := range r.GetChanges() {
		s.Print.Notef("%s %s, generation %d", view.ShortName(c.GetApp()), verbs[c.GetAction()], c.GetGeneration())
		reads.Go(func() (err error) {
			name, _ := names.ParseApp(c.GetApp())
			apps[i], err = s.GetApp(ctx, name)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	for i, c := range r.GetChanges() {
		a.rollouts = append(a.rollouts, rollout.Rollout{App: apps[i], Generation: c.GetGeneration()})
	}
	if len(apps) > 1 {
		s.Print.Asidef("They were stored together; berth release rollback %s undoes them together.", view.ID(r))
	}
	return nil
}
