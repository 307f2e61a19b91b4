package history

import (
	"cmp"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
)

// OfReport describes what is new in a cluster's report on an app.
func OfReport(app *pb.AppService, before, after *pb.AppServiceStatus) (events []*pb.Event) {
	add := func(generation int32, kind pb.Event_Type, format string, args ...any) *pb.Event {
		event := About(app, kind, format, args...)
		if event.Generation = generation; generation < app.GetRolloutGeneration() {
			event.Image = "" // A later write came first.
		}
		events = append(events, event)
		return event
	}
	// Reports may skip the state READY, but never this number.
	if ready := after.GetReadyGeneration(); ready > before.GetReadyGeneration() {
		add(ready, pb.Event_ROLLOUT_SUCCEEDED, "Revision %d is ready.", ready)
	}
	generation, problems := after.GetObservedGeneration(), after.GetProblems()
	same := before.GetObservedGeneration() == generation
	switch {
	case hasFailed(after) && (!same || !hasFailed(before) || BlameTheCluster(before.GetProblems()) && !BlameTheCluster(problems)):
		add(generation, pb.Event_ROLLOUT_FAILED, "Revision %d failed%s.", generation, cause(problems)).Problems = withoutMessages(problems)
	case hasRelapsed(after) && (!same || !hasRelapsed(before)):
		add(generation, pb.Event_DEGRADED, "Revision %d is no longer ready%s.", generation, cause(problems)).Problems = withoutMessages(problems)
	case hasRelapsed(before) && same && !hasRelapsed(after):
		add(generation, pb.Event_RECOVERED, "Revision %d has its pods again.", generation)
	}
	for _, repair := range after.GetRepairs() {
		if isAmong(before.GetRepairs(), repair) {
			continue
		}
		event := add(generation, pb.Event_DRIFT_REPAIRED, "%s was deleted outside Berth, and has been made again.", repair.GetObject())
		if event.Object, event.ChangedFields = repair.GetObject(), repair.GetFields(); len(repair.GetFields()) > 0 {
			event.Summary = repair.GetObject() + " was changed outside Berth; put back " + enumerate(repair.GetFields()) + "."
		}
	}
	return events
}

// MergeRepairs returns the latest repairs of two lists. A custom resource that
// was made again has forgotten its own, and they must not count as news later.
func MergeRepairs(known, reported []*pb.Repair) []*pb.Repair {
	const kept = 10
	merged := slices.Clone(known)
	for _, repair := range reported {
		if !isAmong(merged, repair) {
			merged = append(merged, repair)
		}
	}
	slices.SortStableFunc(merged, func(a, b *pb.Repair) int {
		return cmp.Or(a.GetTime().AsTime().Compare(b.GetTime().AsTime()), cmp.Compare(a.GetId(), b.GetId()))
	})
	return merged[max(0, len(merged)-kept):]
}

func isAmong(repairs []*pb.Repair, repair *pb.Repair) bool {
	return slices.ContainsFunc(repairs, func(other *pb.Repair) bool { return other.GetId() == repair.GetId() })
}

// BlameTheCluster reports whether problems would meet any spec alike, and so are no verdict on this one.
func BlameTheCluster(problems []*pb.Problem) bool {
	return slices.ContainsFunc(problems, func(problem *pb.Problem) bool {
		return slices.Contains([]string{"STORE_BEHIND_CLUSTER", "STALLED", "NAMESPACE_NOT_SERVED"}, problem.GetReason())
	})
}

func hasFailed(status *pb.AppServiceStatus) bool {
	return status.GetState() == pb.AppServiceStatus_FAILED && status.GetReadyGeneration() < status.GetObservedGeneration()
}

func hasRelapsed(status *pb.AppServiceStatus) bool {
	return status.GetState() == pb.AppServiceStatus_DEGRADED || status.GetState() == pb.AppServiceStatus_FAILED && !hasFailed(status)
}

func cause(problems []*pb.Problem) string {
	if len(problems) == 0 {
		return ""
	}
	return " with " + problems[0].GetReason()
}

// withoutMessages drops the one field in which a container or an admission
// webhook has its say, and may repeat a secret.
func withoutMessages(problems []*pb.Problem) (bare []*pb.Problem) {
	for _, p := range problems {
		bare = append(bare, &pb.Problem{Reason: p.GetReason(), Hint: p.GetHint(), Container: p.GetContainer()})
	}
	return bare
}
