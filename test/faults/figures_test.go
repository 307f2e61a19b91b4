package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
)

// figures say how hard a run was. An operation is a Get, or all the tries with one key.
type figures struct {
	operations, calls               int
	writes, refused, unknown, reads int
	replays, recreated              int
	waits, readyWaits               int
	sightings, changes              int
	struck                          map[kind]int
	recoveries                      []time.Duration
}

func count(r record) figures {
	f := figures{calls: len(r.Calls), waits: len(r.Waits), changes: len(r.Changes), struck: map[kind]int{}, recoveries: r.Recoveries}
	uids, names := map[string]bool{}, map[string]bool{}
	for _, c := range r.Calls {
		if c.Verb == get && !c.unknown() {
			f.reads++
		}
		if c.Replayed {
			f.replays++
		}
		if c.Reply != nil {
			uids[c.Reply.GetUid()], names[c.App] = true, true
		}
	}
	for _, tries := range r.writes() {
		if _, ok := acknowledged(tries); ok {
			f.writes++
		} else if slices.ContainsFunc(tries, call.unknown) {
			f.unknown++
		} else {
			f.refused++
		}
	}
	f.operations, f.recreated = f.reads+f.writes+f.refused+f.unknown, len(uids)-len(names)
	for _, w := range r.Waits {
		if w.Answer.GetOutcome() == pb.WaitAppServiceResponse_READY {
			f.readyWaits++
		}
	}
	for _, sightings := range r.Watches {
		f.sightings += len(sightings)
	}
	for _, fault := range r.Faults {
		f.struck[fault.kind]++
	}
	return f
}

func (f figures) faults() (n int) {
	for _, times := range f.struck {
		n += times
	}
	return n
}

func (f figures) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d operations: %d acknowledged writes, %d refused, %d with no answer, %d reads\n", f.operations, f.writes, f.refused, f.unknown, f.reads)
	fmt.Fprintf(&text, "%d calls, %d answered with a replay; %d apps made again\n", f.calls, f.replays, f.recreated)
	fmt.Fprintf(&text, "%d waits, %d READY; %d watch events; %d writes to Kubernetes objects\n", f.waits, f.readyWaits, f.sightings, f.changes)
	sorted := slices.Sorted(slices.Values(f.recoveries))
	fmt.Fprintf(&text, "from the end of a storm to a finished rollout: median %.1f s, longest %.1f s\n", sorted[len(sorted)/2].Seconds(), slices.Max(sorted).Seconds())
	fmt.Fprintf(&text, "%d faults", f.faults())
	for _, lane := range lanes {
		fmt.Fprintf(&text, "\n  %-27s", lane[0].Target)
		for _, kind := range lane {
			fmt.Fprintf(&text, " %s %d", kind.Action, f.struck[kind])
		}
	}
	return text.String()
}
