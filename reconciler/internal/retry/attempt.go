package retry

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/queue"
	"berth.dev/berth/reconciler/internal/refusal"
)

// stallAfter is how many failures in a row stall an app.
const stallAfter = 10

// backoff is a delay that doubles with each try.
type backoff struct{ first, longest time.Duration }

var (
	afterFailure  = backoff{100 * time.Millisecond, 5 * time.Minute}
	afterRefusal  = backoff{100 * time.Millisecond, 15 * time.Second}
	afterConflict = backoff{20 * time.Millisecond, 5 * time.Second}
)

// delay has jitter, so that apps which failed together do not return together.
func (b backoff) delay(tries int) time.Duration {
	most := min(b.first<<min(tries-1, 20), b.longest)
	return most - rand.N(most/2)
}

// Attempt is one pass over one app.
type Attempt struct {
	tracker *Tracker
	app     types.NamespacedName
	past    streak
}

// AssumeStalled carries on from an earlier process, which left the app stalled.
func (a *Attempt) AssumeStalled() {
	if !a.past.isStalled() {
		a.past.class, a.past.failures = Transient, stallAfter
	}
}

// Stall returns the problem to report if ending with err leaves the app stalled, or else nil.
func (a *Attempt) Stall(err error) *berthv1.Problem {
	if class := Classify(err); !class.canStall() || !a.after(class).isStalled() {
		return nil
	}
	return &berthv1.Problem{
		Reason:  reason.Stalled,
		Message: refusal.Shorten("Ten attempts in a row have failed, the last with: " + err.Error()),
		Hint: refusal.Shorten("Berth tries again every few minutes, and at once on a change. Pass the error to the cluster's operators: " +
			refusal.ForLog(err).Error()),
	}
}

// after returns the streak with one more failure. A pass that an event brought on
// early does not count, or a burst of events could stall an app in a second.
func (a *Attempt) after(class Class) streak {
	next := a.past
	if class == Conflict {
		next.conflicts++
		return next
	}
	if class.canStall() != next.class.canStall() {
		next = streak{version: next.version}
	}
	next.class, next.conflicts = class, 0
	if now := time.Now(); !now.Before(next.due) {
		next.failures++
		next.due = now.Add(afterFailure.delay(next.failures))
		if class == Refused {
			next.due = now.Add(afterRefusal.delay(next.failures))
		}
	}
	return next
}

// End records and logs how the pass went, and says when the next is due. Unless an
// error calls for a retry, that is after recheck, or never if that is zero.
func (a *Attempt) End(ctx context.Context, err error, recheck time.Duration) reconcile.Result {
	class := Classify(err)
	if class == "" || errors.Is(ctx.Err(), context.Canceled) {
		a.tracker.Forget(a.app)
		return reconcile.Result{RequeueAfter: recheck}
	}
	next := a.after(class)
	a.tracker.remember(a.app, next)
	if class != a.past.class || class.canStall() && next.failures != a.past.failures {
		a.log(ctx, err, class, next)
	}
	if class == Invalid {
		return reconcile.Result{RequeueAfter: recheck}
	}
	retries.WithLabelValues(a.tracker.queue, string(class)).Inc()
	if class == Conflict {
		return reconcile.Result{RequeueAfter: afterConflict.delay(next.conflicts), Priority: new(queue.Urgent)}
	}
	return reconcile.Result{RequeueAfter: max(time.Until(next.due), time.Millisecond)}
}

func (a *Attempt) log(ctx context.Context, err error, class Class, s streak) {
	level, message := slog.LevelWarn, "could not apply an app; trying again"
	details := []any{"app", a.app.String(), "class", string(class), "failures", s.failures, "error", refusal.ForLog(err).Error()}
	switch {
	case class == Conflict:
		level = slog.LevelDebug
	case class == Invalid:
		message = "an app's spec is invalid; waiting for another"
	case s.isStalled():
		level, message = slog.LevelError, "an app has stalled; trying again slowly"
	}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		level, details = slog.LevelError, append(details, "stack", panicked.stack)
	}
	a.tracker.log.Log(ctx, level, message, details...)
}
