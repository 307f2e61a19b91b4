package logs

import (
	"context"
	"errors"
	"slices"
	"time"

	"berth.dev/berth/reconciler/internal/instances"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const (
	// lookInterval is the time between looks for new pods and restarted containers. Nearly all are answered from the cache.
	lookInterval     = 250 * time.Millisecond
	bookmarkInterval = 15 * time.Second
	retryInterval    = time.Second
	// patience is how many reads in a row may fail before the caller is told. One fails whenever a pod goes.
	patience = 3
)

// news is some lines from a member's goroutine or, with none, the end of that.
type news struct {
	from    *member
	entries []entry
	err     error
}

// follow sends lines as they come, until ctx ends or the one pod or task that was asked for has.
func (s *stream) follow(ctx context.Context, view *instances.View) error {
	inbox, ticker := make(chan news), time.NewTicker(lookInterval)
	defer ticker.Stop()
	// A cursor shows that an earlier stream had got as far as the task.
	hasSeenTask := len(s.request.GetCursor()) > recordChars
	for {
		_, hasTask := view.TaskHasEnded[s.request.GetTask()]
		hasSeenTask = hasSeenTask || hasTask
		if isIdle := s.dispatch(ctx, inbox); isIdle && s.isOver(view, hasSeenTask) {
			return nil
		}
		if len(s.out.batch) == 0 && time.Since(s.out.lastSent) > bookmarkInterval {
			s.out.bookmark()
		}
		if err := s.relayUntil(ctx, inbox, ticker.C); err != nil {
			return err
		}
		// While the app or the API server is away, the last view is the best there is.
		if now, _ := s.finder.Find(ctx, s.query.GetApp()); now != nil {
			view = now
			s.update(view)
		}
	}
}

func (s *stream) relayUntil(ctx context.Context, inbox <-chan news, tick <-chan time.Time) error {
	for {
		if err := s.out.flush(); err != nil {
			return err
		}
		select {
		case n := <-inbox:
			for _, e := range n.entries {
				s.out.add(n.from.container, e)
			}
			if len(n.entries) == 0 {
				s.settle(n.from, n.err)
			}
		case <-tick:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// dispatch starts a goroutine for each member that has something to read, and reports whether none has.
func (s *stream) dispatch(ctx context.Context, inbox chan<- news) (isIdle bool) {
	isIdle = true
	for _, m := range s.members {
		if m.isBusy {
			isIdle = false
			continue
		}
		if m.source.pod, m.source.container = m.pod, m.status; m.isGone {
			s.dismiss(m)
			continue
		}
		runs := m.source.unread()
		// A pod that was evicted, or whose node is gone, can keep a status that says that it runs.
		for i := range runs {
			runs[i].hasEnded = runs[i].hasEnded || snapshot.HasEnded(m.pod.Pod)
		}
		if isIdle = isIdle && len(runs) == 0; len(runs) == 0 || time.Now().Before(m.notBefore) {
			continue
		}
		tell := func(n news) {
			select {
			case inbox <- n:
			case <-ctx.Done():
			}
		}
		m.isBusy, m.source.canWait = true, true
		m.source.emit = func(entries []entry) { tell(news{from: m, entries: entries}) }
		go func() { tell(news{from: m, err: m.source.catchUp(ctx, runs, true)}) }()
	}
	return isIdle
}

// settle takes a source back from its goroutine.
func (s *stream) settle(m *member, err error) {
	m.isBusy, m.notBefore = false, time.Now().Add(lookInterval)
	s.out.cursor.set(m.key, m.source.position)
	if err == nil || errors.Is(err, errRecheck) {
		m.failures = 0
		return
	}
	m.failures++
	m.notBefore = time.Now().Add(min(time.Duration(m.failures), 10) * retryInterval)
	if m.failures == patience && !m.source.isWhole() {
		s.out.add(m.container, entry{notice: "This log cannot be read: " + err.Error(), position: m.source.position})
	}
	// A run that has ended will not come back to a node that has cleared it away.
	runs := m.source.unread()
	if m.failures >= patience && len(runs) > 0 && (runs[0].hasEnded && !isOutage(err) || snapshot.HasEnded(m.pod.Pod)) {
		m.source.drained = runs[0].id
	}
}

func (s *stream) dismiss(m *member) {
	if !m.source.isWhole() {
		s.out.add(m.container, entry{notice: "This instance was removed before its log was read to the end, so its last lines may be missing."})
	}
	m.release()
	delete(s.members, m.key)
	s.out.cursor.remove(m.key)
}

// isOver reports whether no more can be written by what the request names.
func (s *stream) isOver(view *instances.View, hasSeenTask bool) bool {
	if !s.isAboutOne() || slices.ContainsFunc(s.podsIn(view), func(pod instances.Pod) bool { return !snapshot.HasEnded(pod.Pod) }) {
		return false
	}
	hasEnded, hasTask := view.TaskHasEnded[s.request.GetTask()]
	return s.request.GetInstance() != "" || hasEnded || hasSeenTask && !hasTask
}
