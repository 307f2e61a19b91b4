package store

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store/internal/filter"
)

// Event is one step of a watch. Its messages are shared and must not be changed.
type Event struct {
	Type pb.WatchAppServicesResponse_Type
	// App is nil in a bookmark.
	App *pb.AppService
	// Environment is the app's. If it has since been deleted, it has only its name.
	Environment *pb.Environment
	Cursor      string
	// Memo is shared by the watchers that get this same App, for work that each would repeat.
	Memo *sync.Map
}

// Watch yields the latest state of every app in scope that changes after a
// cursor and matches the filter, or did before the change. With no cursor it
// starts with the present state. A bookmark follows once it has caught up, and
// at intervals. The sequence ends only with an error, such as ctx's.
//
// A scope with a cluster must have no other field set.
func (s *Store) Watch(ctx context.Context, scope Scope, filterText, from string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		w := &watcher{store: s, scope: scope, yield: yield}
		if err := w.run(ctx, filterText, from); !errors.Is(err, errConsumerLeft) {
			yield(Event{}, err)
		}
	}
}

var errConsumerLeft = errors.New("the consumer stopped iterating")

type watcher struct {
	store     *Store
	scope     Scope
	filter    filter.Filter
	at        cursor
	bookmarks *time.Ticker
	yield     func(Event, error) bool
}

func (w *watcher) run(ctx context.Context, filterText, from string) (err error) {
	if w.filter, err = parseFilter(filterText); err != nil {
		return err
	}
	if w.at, err = w.startingPoint(ctx, from); err != nil {
		return err
	}
	w.bookmarks = time.NewTicker(w.store.config.Bookmark)
	defer w.bookmarks.Stop()
	if err := w.list(ctx); err != nil {
		return err
	}
	// Subscribe before catching up, or a change in between would be missed.
	sub := w.store.hub.subscribe(w.scope.topic())
	defer sub.close()
	if err := w.catchUp(ctx); err != nil {
		return err
	}
	if err := w.bookmark(); err != nil {
		return err
	}
	return w.follow(ctx, sub)
}

func (w *watcher) startingPoint(ctx context.Context, from string) (cursor, error) {
	if from != "" {
		return parseCursor(from)
	}
	head, err := w.store.feedHead(ctx)
	return cursor{mark: head, listing: true}, err
}

// list sends what remains of the present state. Its events carry their place in
// the listing, so a watch that is cut here resumes here.
func (w *watcher) list(ctx context.Context) error {
	for w.at.listing {
		apps, more, err := w.store.scanApps(ctx, w.scope, w.filter, w.at.after, feedPageSize)
		if err != nil {
			return err
		}
		for _, listed := range apps {
			w.at.after = listed.name
			if err := w.send(&present{app: listed.app, environment: listed.environment}); err != nil {
				return err
			}
		}
		w.at.listing = more
	}
	return nil
}

// catchUp reads the feed from the database up to its head. Whatever the hub
// holds beyond that was read later than anything sent so far, by this server or
// another, which is why a watch never goes backwards.
func (w *watcher) catchUp(ctx context.Context) error {
	for more := true; more; {
		var changes []*change
		err := bounded(ctx, func(ctx context.Context) (err error) {
			changes, more, err = w.store.readFeed(ctx, w.at.mark, w.scope)
			return err
		})
		if err != nil || len(changes) == 0 {
			return err
		}
		if err := w.deliver(changes, changes[len(changes)-1].mark); err != nil {
			return err
		}
		select {
		case <-w.bookmarks.C:
			if err := w.bookmark(); err != nil {
				return err
			}
		default:
		}
	}
	return nil
}

func (w *watcher) follow(ctx context.Context, sub *subscription) error {
	for {
		bookmarkDue := false
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.bookmarks.C:
			bookmarkDue = true
		case <-sub.ready:
		}
		var err error
		if changes, head, lost := sub.take(); lost {
			err = w.catchUp(ctx)
		} else if head.position > w.at.position {
			err = w.deliver(changes, head)
		}
		if err == nil && bookmarkDue {
			err = w.bookmark()
		}
		if err != nil {
			return err
		}
	}
}

// deliver sends the changes that concern this watcher, and moves on to end.
//
// An app goes out at the first such change. Were it held for the last, a watch
// cut in between would resume past the change that took it out of the filter.
func (w *watcher) deliver(changes []*change, end mark) error {
	var due []*change
	seen := map[*present]bool{}
	for _, c := range changes {
		if c.position > w.at.position && c.now != nil && !seen[c.now] && w.concerns(c) {
			due, seen[c.now] = append(due, c), true
		}
	}
	for i, c := range due {
		if w.at.mark = c.mark; i == len(due)-1 {
			w.at.mark = end
		}
		if err := w.send(c.now); err != nil {
			return err
		}
	}
	w.at.mark = end
	return nil
}

func (w *watcher) concerns(c *change) bool {
	if w.scope.Visible != nil && !w.scope.Visible(c.now.environment) {
		return false
	}
	return w.filter.Match(factsOf(c.now.app)) || c.prior != nil && w.filter.Match(*c.prior)
}

func (w *watcher) send(now *present) error {
	event := Event{Type: pb.WatchAppServicesResponse_CHANGED, App: now.app, Environment: now.environment, Memo: &now.memo}
	if now.gone {
		event.Type = pb.WatchAppServicesResponse_DELETED
	}
	return w.emit(event)
}

func (w *watcher) bookmark() error {
	return w.emit(Event{Type: pb.WatchAppServicesResponse_BOOKMARK})
}

func (w *watcher) emit(event Event) error {
	event.Cursor = w.at.String()
	if !w.yield(event, nil) {
		return errConsumerLeft
	}
	return nil
}
