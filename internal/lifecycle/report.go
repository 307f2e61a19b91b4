package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
)

// Accept takes a cluster's report on an app, unless it is out of date or impossible.
func (o *Observation) Accept(app *pb.AppService, report *pb.AppServiceStatus, now time.Time) {
	last, observed := o.Report, report.GetObservedGeneration()
	if observed < last.GetObservedGeneration() || observed > app.GetGeneration() || report.GetReadyGeneration() > observed {
		return
	}
	report = proto.CloneOf(report)
	report.Repairs = mergeRepairs(last.GetRepairs(), report.GetRepairs())
	if report.GetReadyGeneration() <= o.ReusedGeneration {
		report.ReadyGeneration = new(int32(0))
	}
	// A custom resource that was made again has forgotten what was ready.
	if ready := last.GetReadyGeneration(); report.GetReadyGeneration() < ready {
		report.ReadyGeneration = &ready
		if ready == observed && report.GetState() == pb.AppServiceStatus_PROGRESSING {
			report.State = pb.AppServiceStatus_DEGRADED
		}
	}
	if report.ReportTime = last.GetReportTime(); !proto.Equal(report, last) {
		report.ReportTime = timestamppb.New(now)
		o.Report = report
	}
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
}

// Compare returns the progress from one report to the next.
func Compare(before, after *pb.AppServiceStatus) (p Progress) {
	// Reports may skip the state READY, but never this number.
	if ready := after.GetReadyGeneration(); ready > before.GetReadyGeneration() {
		p.Ready = ready
	}
	if before.GetObservedGeneration() != after.GetObservedGeneration() {
		before = nil
	}
	switch {
	case hasFailed(after):
		p.Failed = !hasFailed(before) || blamesCluster(before) && !blamesCluster(after)
	case isDegraded(after):
		p.Degraded = !isDegraded(before)
	default:
		p.Recovered = isDegraded(before)
	}
	return p
}

func hasFailed(status *pb.AppServiceStatus) bool {
	return status.GetState() == pb.AppServiceStatus_FAILED && status.GetReadyGeneration() < status.GetObservedGeneration()
}

func isDegraded(status *pb.AppServiceStatus) bool {
	return status.GetState() == pb.AppServiceStatus_DEGRADED || status.GetState() == pb.AppServiceStatus_FAILED && !hasFailed(status)
}

// blamesCluster reports whether any spec would meet the same problems.
func blamesCluster(status *pb.AppServiceStatus) bool {
	return slices.ContainsFunc(status.GetProblems(), func(p *pb.Problem) bool { return reason.Lookup(p.GetReason()).Blame == reason.Cluster })
}
