package faults

import (
	"fmt"
	"regexp"
	"slices"
)

// stackTrace is printed by a panic, even one that is recovered.
var stackTrace = regexp.MustCompile(`goroutine \d+ .*?\[`)

// nothingCrashed allows a reconciler to exit, as one does that has lost the lead,
// and a server too until it has served.
func nothingCrashed(e *evidence) []violation {
	var found violations
	for i := range replicas {
		for _, life := range slices.Concat(e.servers[i].Lives(), e.reconcilers[i].Lives()) {
			if stackTrace.MatchString(life.Output()) {
				found.add("berthd", "server or reconciler %d printed a stack trace", i)
			}
		}
		for _, life := range e.servers[i].Lives() {
			if life.Quit() && served(life) {
				found.add("berthd", "server %d exited unasked", i)
			}
		}
	}
	for _, c := range e.Calls {
		if c.Unexpected {
			found.add(c.App, "%s %s failed with %s", c.Verb, c.Key, c.Error)
		}
	}
	for _, w := range e.Waits {
		if w.Unexpected {
			found.add(idOf(w.Written), "a Wait failed with %s", w.Error)
		}
	}
	for watcher, sightings := range e.Watches {
		for _, s := range sightings {
			if s.Error != "" {
				found.add(fmt.Sprint("watcher ", watcher), "its stream failed with %s", s.Error)
			}
		}
	}
	return found
}
