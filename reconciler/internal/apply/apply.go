// Package apply carries out plans, and stores statuses. Nothing else in the operator writes to the cluster.
package apply

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/events"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/retry"
)

// invalidFor is how long an answer that a write is invalid is remembered. It is
// less than the time between resyncs, so that each of those asks again.
const invalidFor = 25 * time.Minute

// Writer makes the operator's writes.
type Writer struct {
	cluster *cluster.Client
	events  events.EventRecorder
	log     *slog.Logger
	repairs *repairQueue
	// unsaved holds records of writes that no status has yet, by the AppService's uid.
	// Without them, the next pass could take those writes for drift.
	unsaved *cache.Expiring
	// statusTimes holds when a status was last written, by the same uid, for countsInterval.
	statusTimes *cache.Expiring
	// invalid holds the API server's answer to each invalidWrite.
	invalid *cache.Expiring
}

// NewWriter returns a writer.
func NewWriter(c *cluster.Client, recorder events.EventRecorder, log *slog.Logger) *Writer {
	return &Writer{
		cluster: c, events: recorder, log: log, repairs: newRepairQueue(),
		unsaved: cache.NewExpiring(), statusTimes: cache.NewExpiring(), invalid: cache.NewExpiring(),
	}
}

// Written returns the record of the last write of each of an app's objects.
func (w *Writer) Written(app *berthv1.AppService) []berthv1.Child {
	unsaved, _ := w.unsaved.Get(app.UID)
	if written, ok := unsaved.([]berthv1.Child); ok {
		return written
	}
	return app.Status.Children
}

// Apply carries out a plan, up to the first step that fails.
func (w *Writer) Apply(ctx context.Context, app *berthv1.AppService, p plan.Plan) (outcome plan.Outcome, err error) {
	defer func() {
		outcome.Written = merged(w.Written(app), p.Children, outcome.Done && p.Hold == plan.None)
		w.unsaved.Set(app.UID, outcome.Written, 10*time.Minute)
	}()
	for _, step := range p.Steps {
		switch err := w.step(ctx, app, step); {
		case err == nil:
		case child.IsClaim(step.Live) && !refusal.IsRace(err):
			// A size cannot be taken back, so this must not block every later rollout.
			outcome.Findings = append(outcome.Findings, finding.New(reason.StorageNotResized, "%v", err))
		default:
			return outcome, fmt.Errorf("write %s: %w", step.Key, err)
		}
	}
	outcome.Done = true
	for _, object := range p.Unwanted {
		if err := w.remove(ctx, object); err != nil {
			return outcome, fmt.Errorf("delete %s: %w", child.KeyOf(object), err)
		}
	}
	if p.Start != nil {
		if err := w.cluster.Write(ctx, "create", p.Start, func(ctx context.Context) error { return w.cluster.Create(ctx, p.Start) }); err != nil {
			return outcome, fmt.Errorf("create Job %s: %w", p.Start.Name, err)
		}
	}
	for _, ending := range p.Endings {
		if err := End(ctx, w.cluster, ending); err != nil {
			return outcome, fmt.Errorf("end Job %s: %w", ending.Run.Name, err)
		}
	}
	if err := w.freeDisks(ctx, app, p.DoomedDisks); err != nil {
		return outcome, fmt.Errorf("free a deleted disk: %w", err)
	}
	return outcome, p.Err
}

// merged returns the children's records, and those of objects that have left the spec until the plan is complete.
func merged(before []berthv1.Child, children []*child.Child, complete bool) (records []berthv1.Child) {
	for _, c := range children {
		if c.Last.Rendered != "" {
			records = append(records, c.Last)
		}
	}
	for _, record := range before {
		if !complete && !slices.ContainsFunc(children, func(c *child.Child) bool { return c.Kind == record.Kind && c.Name == record.Name }) {
			records = append(records, record)
		}
	}
	return records
}

func (w *Writer) step(ctx context.Context, app *berthv1.AppService, step plan.Step) error {
	switch step.Action {
	case plan.Delete:
		return w.remove(ctx, step.Live)
	case plan.Adjust:
		if err := w.updateChild(ctx, app, step.Child, step.Adjusted(), step.Last.Settings == step.Settings); err != nil {
			return err
		}
		step.Last.Settings = step.Settings
		return nil
	default:
		return w.writeUnlessInvalid(ctx, app, step.Child)
	}
}

// invalidWrite is a write that the API server called invalid, and all that it depended on.
type invalidWrite struct {
	app                        types.UID
	generation                 int64
	key                        child.Key
	rendered, settings, stored string
}

// writeUnlessInvalid does not ask again for what was invalid, however often the app's pods bring a pass.
func (w *Writer) writeUnlessInvalid(ctx context.Context, app *berthv1.AppService, c *child.Child) error {
	asked := invalidWrite{app.UID, app.Generation, c.Key, c.Rendered, c.Settings, c.Stored}
	answer, _ := w.invalid.Get(asked)
	if err, ok := answer.(error); ok {
		return err
	}
	err := w.write(ctx, app, c)
	if retry.Classify(err) == retry.Invalid {
		w.invalid.Set(asked, err, invalidFor)
	}
	return err
}
