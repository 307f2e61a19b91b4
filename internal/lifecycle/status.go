// Package lifecycle has the server's rules of a rollout: an app's state, when a
// revision is ready, failed or good, what Wait answers, and what a rollback or a
// promotion chooses. It is pure. The store keeps what it decides.
package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
)

// Observation is what the server knows of an app in its cluster.
type Observation struct {
	Cluster string
	// Report is the last one.
	Report *pb.AppServiceStatus
	// DoubtedGeneration is the last that does not count as ready, whatever the cluster remembers. Either its
	// number was given out again after a database restore, or it went past a canary that was aborted.
	DoubtedGeneration int32
}

// Status is the one definition of an app's state. It runs on every change to an
// app and its result is stored, so Get, List, filters, Watch and Wait agree.
// Only a [Silence] is applied later, as the app is read.
func (o *Observation) Status(app *pb.AppService, now time.Time) *pb.AppServiceStatus {
	status := &pb.AppServiceStatus{ObservedGeneration: new(int32(0)), ReadyGeneration: new(int32(0))}
	proto.Merge(status, o.Report)
	if status.GetObservedGeneration() < app.GetRolloutGeneration() {
		status.ImageDigest = ""
	}
	if !app.GetPaused() {
		// A resume is no new generation, so the report from before it still counts.
		status.Problems = slices.DeleteFunc(status.Problems, hasReason(reason.Paused))
	}

	// What the cluster said of another generation, or long ago, must not pass for the present.
	overrule := func(state pb.AppServiceStatus_State, ready, why, message string) {
		status.State, status.Problems, status.FailedProbation = state, nil, false
		other := "Reconciling"
		if state == pb.AppServiceStatus_FAILED {
			other = "Stalled"
		}
		status.Conditions = []*pb.Condition{condition(app, "Ready", ready, why, message, now), condition(app, other, "True", why, message, now)}
	}
	switch {
	case app.GetDeleteTime() != nil:
		overrule(pb.AppServiceStatus_DELETING, "False", "Deleting", "The cluster has not yet confirmed the delete.")
		if o.Report.GetState() == pb.AppServiceStatus_DELETING {
			status.Problems = o.Report.GetProblems() // These are about the delete itself.
		}
	case app.GetLostWrite() != nil:
		message := fmt.Sprintf("The cluster runs a write from %s that the database does not have, as after a restore. The app is left as it is.",
			app.GetLostWrite().GetTime().AsTime().Format(time.RFC3339))
		if app.GetLostWrite().GetDeleted() {
			message = "The database was restored, and the cluster no longer has this app. It was probably deleted after the backup, so it is not created again."
		}
		overrule(pb.AppServiceStatus_FAILED, "False", "StoreBehindCluster", message)
		status.Problems = only(reason.StoreBehindCluster, message)
	case status.GetObservedGeneration() < app.GetGeneration():
		overrule(pb.AppServiceStatus_PENDING, "Unknown", "Pending", "The cluster has not yet seen this generation.")
	}
	return status
}

// Silence says whether a cluster has stopped reporting. It is no part of an app's
// stored status, so that a cluster can go and return without a write to each app.
type Silence struct {
	Cluster string
	// Since is nil while the cluster is heard.
	Since *time.Time
}

// Cover returns a stored app as callers see it. That is a copy if the cluster is silent.
func (s Silence) Cover(stored *pb.AppService) *pb.AppService {
	if s.Since == nil || stored.GetStatus() == nil {
		return stored
	}
	app := proto.CloneOf(stored)
	status := app.GetStatus()
	status.Problems = only(reason.ClusterDisconnected, fmt.Sprintf("The reconciler of cluster %s is not connected.", s.Cluster))
	if app.GetDeleteTime() != nil {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c *pb.Condition) bool { return c.GetType() == "Reconciling" })
		return app
	}
	status.State, status.FailedProbation = pb.AppServiceStatus_UNKNOWN, false
	status.Conditions = []*pb.Condition{condition(stored, "Ready", "Unknown", "ClusterDisconnected", "The cluster is not reporting.", *s.Since)}
	return app
}

func only(name reason.Reason, message string) []*pb.Problem {
	return []*pb.Problem{{Reason: name, Message: message, Hint: reason.Lookup(name).Hint}}
}

func condition(app *pb.AppService, kind, status, why, message string, now time.Time) *pb.Condition {
	since := timestamppb.New(now)
	for _, before := range app.GetStatus().GetConditions() {
		if before.GetType() == kind && before.GetStatus() == status {
			since = before.GetLastTransitionTime()
		}
	}
	return &pb.Condition{Type: kind, Status: status, Reason: why, Message: message, ObservedGeneration: app.GetGeneration(), LastTransitionTime: since}
}
