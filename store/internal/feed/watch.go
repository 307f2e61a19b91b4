package feed

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/filter"
	"berth.dev/berth/store/internal/pg"
)

// Scope narrows a list or a watch. An empty field matches everything.
type Scope struct {
	Cluster, Environment, App string
	// Visible is not asked about the present state of an environment that the scope names.
	Visible func(*pb.Environment) bool
}

// topic is a scope without its visibility, which can be compared.
type topic struct{ cluster, environment, app string }

// Listed is an app with the environment that it runs in.
type Listed struct {
	Name        names.App
	App         *pb.AppService
	Environment *pb.Environment
}

// Lister reads the apps that follow a name, and says whether there are more.
type Lister func(ctx context.Context, scope Scope, match filter.Filter, after names.App, limit int) (apps []Listed, more bool, err error)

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

// Watch yields the changes that follow a cursor. With none, it first yields what list returns.
func (f *Feed) Watch(ctx context.Context, scope Scope, filterText, from string, list Lister) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		w := &watcher{feed: f, scope: scope, yield: yield}
		if err := w.run(ctx, filterText, from, list); !errors.Is(err, errConsumerLeft) {
			yield(Event{}, err)
		}
	}
}

var errConsumerLeft = errors.New("the consumer stopped iterating")

type watcher struct {
	feed      *Feed
	scope     Scope
	filter    filter.Filter
	at        Cursor
	bookmarks *time.Ticker
	yield     func(Event, error) bool
}

func (w *watcher) run(ctx context.Context, filterText, from string, list Lister) (err error) {
	if w.filter, err = filter.Parse(filterText); err != nil {
		return err
	}
	if w.at, err = w.feed.StartAt(ctx, from); err != nil {
		return err
	}
	w.bookmarks = time.NewTicker(w.feed.bookmark)
	defer w.bookmarks.Stop()
	if err := w.list(ctx, list); err != nil {
		return err
	}
	// Subscribe before catching up, or a change in between would be missed.
	sub := w.feed.hub.subscribe(topic{w.scope.Cluster, w.scope.Environment, w.scope.App})
	defer sub.close()
	if err := w.catchUp(ctx); err != nil {
		return err
	}
	if err := w.emit(bookmark); err != nil {
		return err
	}
	return w.follow(ctx, sub)
}

// list sends what remains of the present state. Its events carry their place in
// the listing, so a watch that is cut here resumes here.
func (w *watcher) list(ctx context.Context, list Lister) error {
	for w.at.Listing {
		apps, more, err := list(ctx, w.scope, w.filter, w.at.After, feedPageSize)
		if err != nil {
			return err
		}
		for _, listed := range apps {
			w.at.After = listed.Name
			if err := w.send(&present{app: listed.App, environment: listed.Environment}); err != nil {
				return err
			}
		}
		w.at.Listing = more
	}
	return nil
}

// catchUp reads the feed from the database up to its head. Whatever the hub
// holds beyond that was read later than anything sent so far, by this server or
// another, which is why a watch never goes backwards.
func (w *watcher) catchUp(ctx context.Context) error {
	for more := true; more; {
		var changes []*change
		err := pg.Do(ctx, func(ctx context.Context) (err error) {
			changes, more, err = w.feed.read(ctx, w.at.Mark, w.scope)
			return err
		})
		if err != nil || len(changes) == 0 {
			return err
		}
		if err := w.deliver(changes, changes[len(changes)-1].Mark); err != nil {
			return err
		}
		select {
		case <-w.bookmarks.C:
			if err := w.emit(bookmark); err != nil {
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
			err = w.emit(bookmark)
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
func (w *watcher) deliver(changes []*change, end Mark) error {
	var due []*change
	seen := map[*present]bool{}
	for _, c := range changes {
		if c.position > w.at.position && c.now != nil && !seen[c.now] && w.concerns(c) {
			due, seen[c.now] = append(due, c), true
		}
	}
	for i, c := range due {
		if w.at.Mark = c.Mark; i == len(due)-1 {
			w.at.Mark = end
		}
		if err := w.send(c.now); err != nil {
			return err
		}
	}
	w.at.Mark = end
	return nil
}

func (w *watcher) concerns(c *change) bool {
	if w.scope.Visible != nil && !w.scope.Visible(c.now.environment) {
		return false
	}
	return w.filter.Match(filter.FactsOf(c.now.app)) || c.prior != nil && w.filter.Match(*c.prior)
}

func (w *watcher) send(now *present) error {
	event := Event{Type: pb.WatchAppServicesResponse_CHANGED, App: now.app, Environment: now.environment, Memo: &now.memo}
	if now.gone {
		event.Type = pb.WatchAppServicesResponse_DELETED
	}
	return w.emit(event)
}

var bookmark = Event{Type: pb.WatchAppServicesResponse_BOOKMARK}

func (w *watcher) emit(event Event) error {
	event.Cursor = w.at.String()
	if !w.yield(event, nil) {
		return errConsumerLeft
	}
	return nil
}
