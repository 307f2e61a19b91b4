package queue

import (
	"container/list"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// lane holds the apps of one priority. Namespaces take turns, and within each the
// apps keep their order.
type lane struct {
	turns   []string
	waiting map[string]*list.List
	places  map[reconcile.Request]*list.Element
}

func newLane() lane {
	return lane{waiting: map[string]*list.List{}, places: map[reconcile.Request]*list.Element{}}
}

func (l *lane) len() int { return len(l.places) }

func (l *lane) lenOf(namespace string) int {
	if apps := l.waiting[namespace]; apps != nil {
		return apps.Len()
	}
	return 0
}

func (l *lane) push(app reconcile.Request) {
	if l.waiting[app.Namespace] == nil {
		l.waiting[app.Namespace] = list.New()
		l.turns = append(l.turns, app.Namespace)
	}
	l.places[app] = l.waiting[app.Namespace].PushBack(app)
}

// pop takes an app of the first namespace that may have a turn.
func (l *lane) pop(allowed func(namespace string) bool) (app reconcile.Request, ok bool) {
	i := slices.IndexFunc(l.turns, allowed)
	if i < 0 {
		return app, false
	}
	namespace := l.turns[i]
	l.turns = append(slices.Delete(l.turns, i, i+1), namespace)
	app, _ = l.waiting[namespace].Front().Value.(reconcile.Request)
	return app, l.remove(app)
}

// remove reports whether the app was there.
func (l *lane) remove(app reconcile.Request) bool {
	place, ok := l.places[app]
	if !ok {
		return false
	}
	delete(l.places, app)
	apps := l.waiting[app.Namespace]
	if apps.Remove(place); apps.Len() == 0 {
		delete(l.waiting, app.Namespace)
		l.turns = slices.DeleteFunc(l.turns, func(namespace string) bool { return namespace == app.Namespace })
	}
	return true
}
