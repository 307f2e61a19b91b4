package lifecycle_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
)

var (
	crash    = &pb.Problem{Reason: reason.CrashLoop, Container: "web"}
	rejected = &pb.Problem{Reason: reason.RouteRejected}
	deadline = &pb.Problem{Reason: reason.DeadlineExceeded}
	stalled  = &pb.Problem{Reason: reason.Stalled}
	notice   = &pb.Problem{Reason: reason.MixedImages}
)

func digest(of string) string { return "sha256:" + strings.Repeat(of, 64) }

// life takes one app through writes and reports, and keeps what the store would.
type life struct {
	t         *testing.T
	app       *pb.AppService
	seen      lifecycle.Observation
	revisions []*lifecycle.Revision
	// failure is the one that waits for an automatic rollback.
	failure *lifecycle.Failure
}

func (l *life) history(n int32) (*lifecycle.Revision, error) {
	for _, r := range slices.Backward(l.revisions) {
		if r.GetRevision() <= n {
			return r, nil
		}
	}
	return nil, nil
}

func (l *life) write(next *pb.AppService) *life {
	l.t.Helper()
	if next == l.app {
		return l
	}
	require.NoError(l.t, spec.Admit(l.app, next, nil))
	if next.GetGeneration() != l.app.GetGeneration() {
		r := lifecycle.NewRevision(l.app, next, "")
		r.Revision.Revision, r.Spec, r.Rollout = next.GetGeneration(), next.GetSpec(), next.GetRolloutGeneration()
		l.revisions = append(l.revisions, &r)
	}
	l.app, next.Status = next, l.seen.Status(next, time.Now())
	return l
}

// edit applies the app with a change. A new one has rollout.autoRollback.
func (l *life) edit(change func(*pb.AppService)) *life {
	l.t.Helper()
	body := cmp.Or(proto.CloneOf(l.app), &pb.AppService{Spec: &pb.AppServiceSpec{Rollout: &pb.Rollout{AutoRollback: new(true)}}})
	change(body)
	return l.write(spec.Apply(l.app, body))
}

func (l *life) deploy(image string) *life {
	return l.edit(func(app *pb.AppService) { app.Spec.Image = image })
}

func (l *life) scale(replicas int32) *life {
	return l.edit(func(app *pb.AppService) { app.Spec.Replicas = &replicas })
}

func (l *life) route(host string) *life {
	return l.edit(func(app *pb.AppService) { app.Spec.Routes = []*pb.Route{{Host: host}} })
}

func (l *life) annotate(value string) *life {
	return l.edit(func(app *pb.AppService) { app.Annotations = map[string]string{"allow": value} })
}

func (l *life) setArgs(value string) *life {
	return l.edit(func(app *pb.AppService) { app.Spec.Args = []string{value} })
}

func (l *life) restart() *life {
	return l.write(spec.Restart(nil, l.app, time.Unix(int64(l.app.GetGeneration()), 0)))
}

func (l *life) report(status *pb.AppServiceStatus) *life {
	before := l.seen.Report
	status.ObservedGeneration = new(l.app.GetGeneration())
	l.seen.Accept(l.app, status, time.Now())
	l.app.Status = l.seen.Status(l.app, time.Now())
	progress := lifecycle.Compare(before, l.seen.Report)
	lifecycle.Record(l.revisions, progress, l.seen.Report, time.Now())
	if progress.Failed && lifecycle.WantsAutoRollback(l.app, l.seen.Report) {
		l.failure = &lifecycle.Failure{Generation: l.app.GetGeneration()}
	}
	return l
}

func (l *life) ready() *life { return l.readyOn("") }

func (l *life) readyOn(bytes string) *life {
	return l.report(&pb.AppServiceStatus{State: pb.AppServiceStatus_READY, ReadyGeneration: new(l.app.GetGeneration()), ImageDigest: digest(bytes)})
}

func (l *life) fail(problems ...*pb.Problem) *life { return l.failOn("", problems...) }

func (l *life) failOn(bytes string, problems ...*pb.Problem) *life {
	return l.report(&pb.AppServiceStatus{State: pb.AppServiceStatus_FAILED, Problems: problems, ImageDigest: digest(bytes)})
}

func (l *life) failProbation() *life {
	return l.report(&pb.AppServiceStatus{State: pb.AppServiceStatus_FAILED, FailedProbation: true, Problems: []*pb.Problem{crash}})
}

func (l *life) rollBack() *life {
	l.t.Helper()
	target, err := lifecycle.RollbackTarget(l.app, l.history)
	require.NoError(l.t, err)
	return l.rollBackTo(target.GetRevision())
}

func (l *life) rollBackTo(revision int32) *life {
	l.t.Helper()
	target, _ := l.history(revision)
	next, err := lifecycle.RollBack(l.app, target, nil)
	require.NoError(l.t, err)
	return l.write(next)
}

// outcomes has a word for each revision: "good", its outcome, or "open".
func (l *life) outcomes() string {
	var words []string
	for _, r := range l.revisions {
		switch {
		case r.GetGood():
			words = append(words, "good")
		case r.GetEndTime() == nil:
			words = append(words, "open")
		default:
			words = append(words, strings.ToLower(r.GetOutcome().String()))
		}
	}
	return strings.Join(words, " ")
}

// story is a case of a table: what happens to a new app, and what must come of that.
type story[T any] struct {
	name string
	want T
	tell func(*life) *life
}

func tell[T any](t *testing.T, stories []story[T], observe func(*life) T) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) { require.Equal(t, s.want, observe(s.tell(&life{t: t}))) })
	}
}
