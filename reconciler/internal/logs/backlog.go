package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/reconciler/internal/instances"
)

// lane carries one member's lines to the merge.
type lane struct {
	*member
	chunks chan []entry
	// waiting is the rest of the last chunk. It is empty only once the log has ended.
	waiting []entry
	err     error
}

// sendBacklog sends what has been written so far, in the order of its times. It holds only a few lines of each container at once.
func (s *stream) sendBacklog(ctx context.Context) error {
	lanes := s.openLanes(ctx)
	// No cursor may go out before it says where every container's tail begins.
	for _, l := range lanes {
		if l.waiting = <-l.chunks; s.isTail() {
			s.out.cursor.set(l.key, l.start())
		}
	}
	for _, l := range lanes {
		if len(l.waiting) == 0 {
			if err := s.closeLane(l); err != nil {
				return err
			}
		}
	}
	for {
		if lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return len(l.waiting) == 0 }); len(lanes) == 0 {
			return ctx.Err()
		}
		first := slices.MinFunc(lanes, func(a, b *lane) int { return cmp.Compare(a.waiting[0].at, b.waiting[0].at) })
		s.out.add(first.container, first.waiting[0])
		if first.waiting = first.waiting[1:]; len(first.waiting) == 0 {
			if err := s.refill(first); err != nil {
				return err
			}
		}
	}
}

// isTail reports whether the stream begins with only the last lines of each log.
func (s *stream) isTail() bool { return s.request.GetCursor() == "" && s.request.GetTail() >= 0 }

func (s *stream) openLanes(ctx context.Context) (lanes []*lane) {
	for _, k := range s.out.cursor.keys {
		l := &lane{member: s.members[k], chunks: make(chan []entry)}
		l.source.emit = func(entries []entry) {
			select {
			case l.chunks <- entries:
			case <-ctx.Done():
			}
		}
		go func() {
			defer close(l.chunks)
			l.err = readBacklog(ctx, l.source, s.request, s.isTail())
		}()
		lanes = append(lanes, l)
	}
	return lanes
}

func readBacklog(ctx context.Context, from *source, request *pb.StreamLogsRequest, isTail bool) error {
	runs := from.unread()
	if request.GetPrevious() {
		runs = crashOf(from.container)
	}
	if !isTail || len(runs) == 0 {
		return from.catchUp(ctx, runs, false)
	}
	if len(runs) == 2 {
		from.drained = runs[0].id
	}
	err := from.tail(ctx, runs[len(runs)-1], int(request.GetTail()))
	if err != nil && from.position.count == 0 {
		// If it can be read later, the whole log would be far more than was asked for.
		from.position = position{at: max(from.position.at, time.Now().UnixNano())}
	}
	return err
}

// start returns the position before a lane's first line.
func (l *lane) start() position {
	if len(l.waiting) == 0 {
		return l.source.position
	}
	return position{at: l.waiting[0].at}
}

func (s *stream) refill(l *lane) error {
	select {
	case l.waiting = <-l.chunks:
	default:
		// What is ready does not wait for a slow node.
		if err := s.out.flush(); err != nil {
			return err
		}
		l.waiting = <-l.chunks
	}
	if len(l.waiting) == 0 {
		return s.closeLane(l)
	}
	return s.out.err
}

// closeLane ends the stream for a failure that concerns every log. It marks one that concerns only this container's.
func (s *stream) closeLane(l *lane) error {
	s.out.cursor.set(l.key, l.source.position)
	switch _, isUnanswered := errors.AsType[*url.Error](l.err); {
	case l.err == nil:
	case apierrors.IsForbidden(l.err):
		return fmt.Errorf("this cluster does not let Berth read logs; upgrade its reconciler's chart, or grant it pods/log: %w", l.err)
	case isUnanswered && !os.IsTimeout(l.err):
		return instances.Explain(l.err)
	default:
		l.failures = patience
		s.out.add(l.container, entry{notice: "This log cannot be read: " + l.err.Error(), position: l.source.position})
	}
	return s.out.err
}
