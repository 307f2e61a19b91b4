package releases

import (
	"context"
	"errors"
	"maps"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle/release"
	"berth.dev/berth/store"
)

// engine carries out the steps of one release, within one transaction.
type engine struct {
	tx *store.ReleaseTx
	*release.Record
	// isBlind, if set, says which changes must reveal nothing of the values that viewers do not get.
	isBlind func(*pb.Change) bool
	// refusals are those of the last wave that was due.
	refusals refusals
}

func newEngine(tx *store.ReleaseTx) *engine { return &engine{tx: tx, Record: tx.Record} }

// Advance takes a release as far as it can go now. Any server may call it at any time.
func Advance(ctx context.Context, tx *store.ReleaseTx) error {
	if tx.Record == nil {
		return store.NotFound("the release")
	}
	return newEngine(tx).advance(ctx)
}

func (e *engine) advance(ctx context.Context) error {
	for e.IsActive() {
		world, err := e.tx.World(ctx)
		if err != nil {
			return err
		}
		step, err := e.Next(world)
		switch {
		case err != nil || step.Work == release.Rest:
			return err
		case step.Work == release.Review:
			err = e.review(ctx, world)
		case step.Work == release.Store:
			err = e.storeWave(ctx, world, step.Changes)
		default:
			err = e.undoWave(ctx, world, step.Changes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rehearse writes every pending wave on top of the one before, and takes it all back.
func (e *engine) rehearse(ctx context.Context, world release.World) (all wave, _ error) {
	all = newWave()
	return all, e.tx.Try(ctx, func() (bool, error) {
		for _, changes := range e.PendingWaves() {
			written, err := e.write(ctx, e.origin(), world, changes, e.make)
			if err != nil {
				return false, err
			}
			maps.Copy(all.outcomes, written.outcomes)
			maps.Copy(all.refusals, written.refusals)
			// The next wave begins only once these have gone, with their hosts and their share of the quota.
			if err := e.tx.PretendGone(ctx, written.deleted()); err != nil {
				return false, err
			}
		}
		return false, nil
	})
}

// review describes the pending changes afresh, as a revision that no one has approved.
func (e *engine) review(ctx context.Context, world release.World) error {
	rehearsed, err := e.rehearse(ctx, world)
	if err != nil {
		return err
	}
	e.Revise()
	for i, outcome := range rehearsed.outcomes {
		e.Describe(i, outcome)
	}
	e.refuse(rehearsed.refusals)
	return nil
}

// storeWave stores all of a wave or none of it.
func (e *engine) storeWave(ctx context.Context, world release.World, changes []int) error {
	var written wave
	approved := true
	if err := e.tx.Try(ctx, func() (keep bool, err error) {
		written, err = e.write(ctx, e.origin(), world, changes, e.make)
		for i, outcome := range written.outcomes {
			approved = approved && e.Covers(i, outcome)
		}
		return approved && len(written.refusals) == 0, err
	}); err != nil {
		return err
	}
	switch {
	case len(written.refusals) > 0:
		e.refuse(written.refusals)
	case !approved:
		return e.review(ctx, world)
	default:
		e.Stored(written.outcomes, world.Now)
	}
	return nil
}

func (e *engine) refuse(refused refusals) {
	e.refusals = refused
	for i, refusal := range refused {
		e.Refused(i, problemsOf(refusal))
	}
}

// undoWave undoes as much of a wave as it may. Going back with most apps is better than with none.
func (e *engine) undoWave(ctx context.Context, world release.World, changes []int) error {
	origin := e.origin()
	origin.Actor, origin.Method, origin.Message = store.Itself.Actor, "", "The release failed."
	if stop := e.GetStop(); e.IsUndoneByHand() {
		origin.Actor, origin.Method, origin.Message, origin.BreakGlass = stop.GetActor(), "RollbackRelease", stop.GetMessage(), false
	}
	written, err := e.write(ctx, origin, world, changes, e.unmake)
	if err != nil {
		return err
	}
	for i, outcome := range written.outcomes {
		e.Undone(i, outcome.After)
	}
	for i, refusal := range written.refusals {
		if skip, ok := errors.AsType[release.Skip](refusal); ok {
			e.Skipped(i, skip)
		} else if len(written.deleted()) == 0 { // Otherwise it is tried again once they have gone, as it may need their room.
			e.UndoRefused(i, problemsOf(refusal))
		}
	}
	return nil
}

// origin credits the release's author with its writes, whichever server makes them and whenever.
func (e *engine) origin() store.Origin {
	return store.Origin{
		Actor: e.GetAuthor(), Method: "CreateRelease", RequestID: e.Notes.RequestID, Message: e.GetMessage(),
		Release: e.GetName(), BreakGlass: e.Notes.BreakGlass,
	}
}
