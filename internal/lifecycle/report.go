package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
)

// Accept takes a cluster's report on an app, unless it is out of date or impossible.
func (o *Observation) Accept(app *pb.AppService, report *pb.AppServiceStatus, now time.Time) {
	last, observed := o.Report, report.GetObservedGeneration()
	if observed < last.GetObservedGeneration() || observed > app.GetGeneration() || report.GetReadyGeneration() > observed {
		return
	}
	report = proto.CloneOf(report)
	report.Repairs = mergeRepairs(last.GetRepairs(), report.GetRepairs())
	if missedAbort(app, report) {
		failAsAborted(app, report, now)
		o.DoubtedGeneration = app.GetGeneration()
	}
	if report.GetReadyGeneration() <= o.DoubtedGeneration {
		report.ReadyGeneration = new(int32(0))
	}
	// A custom resource that was made again has forgotten what was ready.
	if ready := last.GetReadyGeneration(); report.GetReadyGeneration() < ready {
		report.ReadyGeneration = &ready
		if ready == observed && report.GetState() == pb.AppServiceStatus_PROGRESSING {
			report.State = pb.AppServiceStatus_DEGRADED
		}
	}
	if !validDigest.MatchString(report.GetImageDigest()) {
		report.ImageDigest = ""
	}
	if last.GetObservedGeneration() >= app.GetRolloutGeneration() {
		carryOver(app, last, report)
	}
	if report.ReportTime = last.GetReportTime(); !proto.Equal(report, last) {
		report.ReportTime = timestamppb.New(now)
		o.Report = report
	}
}

// carryOver gives a report what the last one knew of the same rollout, and what
// the cluster cannot see while there are no pods.
func carryOver(app *pb.AppService, last, report *pb.AppServiceStatus) {
	report.ImageDigest = cmp.Or(report.GetImageDigest(), last.GetImageDigest())
	// A failed canary's pods are removed, and their last words with them.
	if canary := report.GetCanary(); canary.GetState() == pb.CanaryStatus_FAILED && canary.GetId() == last.GetCanary().GetId() {
		for _, problem := range report.GetProblems() {
			if i := slices.IndexFunc(last.GetProblems(), hasReason(problem.GetReason())); i >= 0 {
				problem.LogTail = cmp.Or(problem.GetLogTail(), last.GetProblems()[i].GetLogTail())
			}
		}
	}
	// Having no pods proves nothing, even to a custom resource that was made again and has forgotten the failure.
	scaledToZero := !hasPods(app) && report.GetObservedGeneration() == app.GetGeneration()
	// A run of preDeploy that could not start may do so after all, whatever the scale.
	if scaledToZero && last.GetPreDeploy().GetState() != pb.Task_PENDING.String() && rolloutHasFailed(app, last) && blamesContainer(Causes(last)) && app.GetDeleteTime() == nil && !hasFailed(report) {
		report.State, report.ReadyGeneration, report.FailedProbation = last.GetState(), last.ReadyGeneration, last.GetFailedProbation()
		report.Problems, report.Conditions = last.GetProblems(), last.GetConditions()
	}
}

func hasPods(app *pb.AppService) bool {
	return app.GetSpec().Replicas == nil || app.GetSpec().GetReplicas() > 0
}

// Forget drops what the last report said of the present, and keeps what it said of the past.
func (o *Observation) Forget() {
	o.Report = &pb.AppServiceStatus{ReadyGeneration: new(o.Report.GetReadyGeneration()), Repairs: o.Report.GetRepairs()}
}

// mergeRepairs returns the latest repairs of two lists. A custom resource that
// was made again has forgotten its own, and they must not count as news later.
func mergeRepairs(known, reported []*pb.Repair) []*pb.Repair {
	const kept = 10
	merged := slices.Clone(known)
	for _, repair := range reported {
		if !HasRepair(merged, repair) {
			merged = append(merged, repair)
		}
	}
	slices.SortStableFunc(merged, func(a, b *pb.Repair) int {
		return cmp.Or(a.GetTime().AsTime().Compare(b.GetTime().AsTime()), cmp.Compare(a.GetId(), b.GetId()))
	})
	return merged[max(0, len(merged)-kept):]
}

// HasRepair reports whether a list has a repair, however that was worded.
func HasRepair(repairs []*pb.Repair, repair *pb.Repair) bool {
	return slices.ContainsFunc(repairs, func(other *pb.Repair) bool { return other.GetId() == repair.GetId() })
}

// Progress is what is new in a report, compared with the one before.
type Progress struct {
	// Ready is the generation that has become ready, or 0.
	Ready int32
	// At most one of these is set. They are about the report's observed generation.
	Failed, Degraded, Recovered bool
	// Digest says that the generation has a new digest, and LogTail that its failure has got a container's last lines.
	Digest, LogTail bool
}

// ConcernsRevisions reports whether [Record] has anything to do.
func (p Progress) ConcernsRevisions() bool { return p.Ready > 0 || p.Failed || p.Digest || p.LogTail }

// Compare returns the progress from one report to the next.
func Compare(before, after *pb.AppServiceStatus) (p Progress) {
	// Reports may skip the state READY, but never this number.
	if ready := after.GetReadyGeneration(); ready > before.GetReadyGeneration() {
		p.Ready = ready
	}
	if before.GetObservedGeneration() != after.GetObservedGeneration() {
		before = nil
	}
	p.Digest = after.GetImageDigest() != "" && after.GetImageDigest() != before.GetImageDigest()
	switch {
	case hasFailed(after):
		// A failure is news again once it points closer to the spec, since a rollback may then be due.
		p.Failed = !hasFailed(before) || blame(Causes(after)) < blame(Causes(before)) || after.GetFailedProbation() && !before.GetFailedProbation()
		p.LogTail = hasLogTail(after.GetProblems()) && !hasLogTail(before.GetProblems())
	case isDegraded(after):
		p.Degraded = !isDegraded(before)
	default:
		p.Recovered = isDegraded(before) || before.GetFailedProbation() && after.GetState() == pb.AppServiceStatus_READY
	}
	return p
}

// FailedJobs returns the jobs with a run that has failed since the report before.
func FailedJobs(before, after *pb.AppServiceStatus) []*pb.JobStatus {
	return slices.DeleteFunc(slices.Clone(after.GetJobs()), func(job *pb.JobStatus) bool {
		return job.GetLastResult() != pb.JobStatus_FAILED || slices.ContainsFunc(before.GetJobs(), func(known *pb.JobStatus) bool {
			return known.GetName() == job.GetName() && !known.GetLastFinishTime().AsTime().Before(job.GetLastFinishTime().AsTime())
		})
	})
}

// StuckJobs returns the jobs with a run that has got stuck since the report before.
func StuckJobs(before, after *pb.AppServiceStatus) []*pb.JobStatus {
	return slices.DeleteFunc(slices.Clone(after.GetJobs()), func(job *pb.JobStatus) bool {
		return !job.GetStuck() || slices.ContainsFunc(before.GetJobs(), func(known *pb.JobStatus) bool { return known.GetName() == job.GetName() && known.GetStuck() })
	})
}
