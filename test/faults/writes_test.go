package faults

import (
	"slices"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// acknowledgedWritesAreThere finds each in Berth's history, and requires that its app is
// at that write or a later one, unless a client deleted it.
func acknowledgedWritesAreThere(e *evidence) []violation {
	var found violations
	effects, deleted := e.effects(), map[string]bool{}
	for key, tries := range e.writes() {
		for _, event := range effects[key] {
			deleted[event.GetUid()] = deleted[event.GetUid()] || tries[0].Verb == remove
		}
	}
	for key, tries := range e.writes() {
		c, ok := acknowledged(tries)
		if !ok {
			continue
		}
		uid, final := c.Reply.GetUid(), e.Final.Apps[c.App]
		recorded := slices.ContainsFunc(effects[key], func(event *pb.Event) bool {
			return event.GetUid() == uid && event.GetGeneration() == c.Reply.GetGeneration()
		})
		switch {
		case c.Verb == remove && (!deleted[uid] || final.GetUid() == uid && final.GetDeleteTime() == nil):
			found.add(c.App, "the delete %s of %s is lost", key, uid)
		case c.Verb == remove: // It has no event of its own if another came first.
		case !recorded:
			found.add(c.App, "write %s has no event", key)
		case final.GetUid() != uid && !deleted[uid]:
			found.add(c.App, "write %s is lost with %s, which no one deleted", key, uid)
		case final.GetUid() == uid && final.GetEtag() != c.Reply.GetEtag() && !writeTime(final).After(writeTime(c.Reply)):
			found.add(c.App, "write %s is lost: the app is at an earlier one, %s", key, final.GetEtag())
		}
	}
	return found
}

func keysHadOneEffect(e *evidence) []violation {
	var found violations
	effects := e.effects()
	for key, tries := range e.writes() {
		app := tries[0].App
		first, ok := acknowledged(tries)
		switch n := len(effects[key]); {
		case n > 1:
			found.add(app, "key %s took effect %d times", key, n)
		case n == 1 && !ok && !slices.ContainsFunc(tries, call.unknown):
			found.add(app, "key %s took effect, though every try was refused", key)
		}
		originals := 0
		for _, c := range tries {
			switch {
			case c.Reply != nil && !proto.Equal(c.Reply, first.Reply):
				found.add(app, "key %s had two answers, with etags %s and %s", key, first.Reply.GetEtag(), c.Reply.GetEtag())
			case c.Reply != nil && !c.Replayed:
				originals++
			case c.Reply == nil && !c.unknown() && ok && c.Start.After(first.End):
				found.add(app, "key %s was refused with %s after it had been acknowledged", key, c.Refusal)
			}
		}
		if originals > 1 {
			found.add(app, "key %s had %d answers that were not marked as replays", key, originals)
		}
	}
	return found
}
