package releases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/rollout"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Follow shows a release until it has ended. It returns it as it was last seen, and an error unless it ended as wanted.
func Follow(ctx context.Context, s *session.Session, r *pb.Release, wanted pb.Release_State, timeout time.Duration) (*pb.Release, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	told, hadCanary := map[string]string{}, false
	for {
		var err error
		switch r, err = showFor(ctx, s, r, told, timeout); {
		case err == nil:
			return r, outcome(ctx, s, r, wanted)
		case ctx.Err() != nil:
			return r, exit.With(exit.Interrupted, fmt.Errorf("stopped waiting; the release goes on, and berth release wait %s follows it again", view.ID(r)))
		case !errors.Is(err, context.DeadlineExceeded):
			return r, err
		}
		// A canary's steps can well take longer than the default timeout. The waves after it get a whole one of their own.
		hasCanary := !s.HasTimeout && hasMovingCanary(ctx, s, r)
		if !hasCanary && !hadCanary && ctx.Err() == nil {
			return r, exit.With(exit.TimedOut, fmt.Errorf("timed out waiting for %s, which goes on. %s", r.GetName(), output.Line(r.GetSummary())))
		}
		hadCanary = hasCanary
	}
}

func hasMovingCanary(ctx context.Context, s *session.Session, r *pb.Release) bool {
	return slices.ContainsFunc(r.GetChanges(), func(c *pb.Change) bool {
		if c.GetState() != pb.Change_STORED {
			return false
		}
		name, _ := names.ParseApp(c.GetApp())
		app, err := s.GetApp(ctx, name)
		return err == nil && rollout.MovesByItself(app)
	})
}

// showFor prints a release's news until it ends or the time is up, and returns it as it was last seen. told holds what has been printed.
func showFor(ctx context.Context, s *session.Session, r *pb.Release, told map[string]string, timeout time.Duration) (*pb.Release, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for latest, err := range s.API.FollowRelease(ctx, r) {
		if err != nil {
			return r, err
		}
		r = latest
		for _, c := range inWaves(r.GetChanges()) {
			if news := progress(c); news != told[c.GetApp()] && news != "" {
				told[c.GetApp()] = news
				s.Print.Notef("Wave %d: %s %s", c.GetWave(), view.ShortName(c.GetApp()), news)
			}
		}
		if waits := r.GetState() == pb.Release_AWAITING_APPROVAL; waits && r.GetSummary() != told[""] {
			told[""] = r.GetSummary()
			s.Print.Notef("%s", r.GetSummary())
		}
	}
	return r, nil
}

var progressWords = map[pb.Change_State]string{
	pb.Change_PENDING:      "is pending.",
	pb.Change_STORED:       "is rolling out.",
	pb.Change_READY:        "is ready.",
	pb.Change_FAILED:       "failed.",
	pb.Change_SUPERSEDED:   "was superseded.",
	pb.Change_ROLLING_BACK: "is rolling back.",
	pb.Change_ROLLED_BACK:  "is rolled back.",
	pb.Change_SKIPPED:      "was skipped.",
	pb.Change_REFUSED:      "was not stored.",
}

// progress says how far a change has come, or returns "" while it only waits for its wave.
func progress(c *pb.Change) string {
	if c.GetState() == pb.Change_PENDING && c.GetSummary() == "" {
		return ""
	}
	text := cmp.Or(progressWords[c.GetState()], "is "+c.GetState().String()+".") + " " + c.GetSummary()
	if c.GetCrossesMigration() {
		text = strings.TrimSpace(text) + " Its migration is not undone."
	}
	return strings.TrimSpace(text)
}

// outcome returns the error for how a release has ended, or nil if that was as wanted.
func outcome(ctx context.Context, s *session.Session, r *pb.Release, wanted pb.Release_State) error {
	switch state := r.GetState(); {
	case state == wanted && wanted == pb.Release_SUCCEEDED:
		s.Print.Notef("%s succeeded", r.GetName())
		return nil
	case state == wanted:
		s.Print.Notef("%s is rolled back", r.GetName())
		return nil
	}
	code, lines := exit.Error, []string{output.Line(fmt.Sprintf("%s is %s. %s", r.GetName(), r.GetState(), r.GetSummary()))}
	if r.GetState() == pb.Release_FAILED || r.GetState() == pb.Release_ROLLED_BACK {
		code = exit.RolloutFailed
	}
	for _, c := range r.GetChanges() {
		if len(c.GetProblems()) > 0 {
			lines = append(append(lines, view.ShortName(c.GetApp())+":"), view.Problems(withLogTails(ctx, s, c))...)
		}
	}
	return exit.With(code, errors.New(strings.Join(lines, "\n")))
}

// withLogTails prefers the problems of a change's failed revision, which alone keeps a crash's last lines.
func withLogTails(ctx context.Context, s *session.Session, c *pb.Change) []*pb.Problem {
	name, _ := names.ParseApp(c.GetApp())
	revision, _ := s.API.GetRevision(ctx, &pb.GetRevisionRequest{Environment: name.Environment, AppServiceId: name.ID, Revision: c.GetGeneration()})
	if slices.ContainsFunc(revision.GetProblems(), func(p *pb.Problem) bool { return p.GetLogTail() != "" }) {
		return revision.GetProblems()
	}
	return c.GetProblems()
}
