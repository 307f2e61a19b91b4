package history

import (
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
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
	progress := lifecycle.Compare(before, after)
	if progress.Ready > 0 {
		add(progress.Ready, pb.Event_ROLLOUT_SUCCEEDED, "Revision %d is ready.", progress.Ready)
	}
	generation, problems := after.GetObservedGeneration(), lifecycle.Causes(after)
	switch {
	case progress.Failed:
		add(generation, pb.Event_ROLLOUT_FAILED, "Revision %d failed%s.", generation, cause(problems)).Problems = withoutMessages(problems)
	case progress.Degraded:
		add(generation, pb.Event_DEGRADED, "Revision %d is no longer ready%s.", generation, cause(problems)).Problems = withoutMessages(problems)
	case progress.Recovered:
		add(generation, pb.Event_RECOVERED, "Revision %d has its pods again.", generation)
	}
	if kind, summary := canaryNews(before.GetCanary(), after.GetCanary()); summary != "" {
		add(generation, kind, "%s", summary)
	}
	for _, job := range lifecycle.FailedJobs(before, after) {
		add(generation, pb.Event_JOB_FAILED, "A run of job %s failed.", job.GetName()).Job = job.GetName()
	}
	for _, job := range lifecycle.StuckJobs(before, after) {
		add(generation, pb.Event_JOB_FAILED, "A run of job %s is stuck, and keeps the job from running again.", job.GetName()).Job = job.GetName()
	}
	for _, repair := range after.GetRepairs() {
		if lifecycle.HasRepair(before.GetRepairs(), repair) {
			continue
		}
		event := add(generation, pb.Event_DRIFT_REPAIRED, "%s was deleted outside Berth, and has been made again.", repair.GetObject())
		if event.Object, event.ChangedFields = repair.GetObject(), repair.GetFields(); len(repair.GetFields()) > 0 {
			event.Summary = repair.GetObject() + " was changed outside Berth; put back " + enumerate(repair.GetFields()) + "."
		}
	}
	return events
}

func cause(problems []*pb.Problem) string {
	if len(problems) == 0 {
		return ""
	}
	return " with " + problems[0].GetReason()
}

// withoutMessages drops the message and the log tail, in which a container or an
// admission webhook has its say, and may repeat a secret.
func withoutMessages(problems []*pb.Problem) (bare []*pb.Problem) {
	for _, p := range problems {
		bare = append(bare, &pb.Problem{Reason: p.GetReason(), Hint: p.GetHint(), Container: p.GetContainer()})
	}
	return bare
}
