package store

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
)

// deriveStatus is the one definition of an app's state. It runs on every change
// to a row and its result is stored, so Get, List, filters, Watch and Wait agree.
func (r appRow) deriveStatus(now time.Time) {
	status := &pb.AppServiceStatus{
		ObservedGeneration: new(int32(0)),
		ReadyGeneration:    new(int32(0)),
	}
	proto.Merge(status, r.report)
	if !r.app.GetPaused() {
		// A resume is no new generation, so the report from before it still counts.
		status.Problems = slices.DeleteFunc(status.Problems, func(problem *pb.Problem) bool { return problem.GetReason() == "PAUSED" })
	}

	// What the cluster said of another generation, or long ago, must not pass for the present.
	overrule := func(state pb.AppServiceStatus_State, ready, reason, message string) {
		status.State, status.Problems = state, nil
		status.Conditions = []*pb.Condition{r.condition("Ready", ready, reason, message, now)}
		if !r.silent {
			status.Conditions = append(status.Conditions, r.condition("Reconciling", "True", reason, message, now))
		}
	}
	switch {
	case r.app.GetDeleteTime() != nil:
		overrule(pb.AppServiceStatus_DELETING, "False", "Deleting", "The cluster has not yet confirmed the delete.")
		if r.report.GetState() == pb.AppServiceStatus_DELETING {
			status.Problems = r.report.GetProblems() // These are about the delete itself.
		}
	case r.silent:
		overrule(pb.AppServiceStatus_UNKNOWN, "Unknown", "ClusterDisconnected", "The cluster is not reporting.")
	case r.app.GetLostWrite() != nil:
		problem := lostWrite(r.app.GetLostWrite().GetTime().AsTime())
		status.State, status.Problems = pb.AppServiceStatus_FAILED, []*pb.Problem{problem}
		status.Conditions = []*pb.Condition{
			r.condition("Ready", "False", "StoreBehindCluster", problem.GetMessage(), now),
			r.condition("Stalled", "True", "StoreBehindCluster", problem.GetMessage(), now),
		}
	case status.GetObservedGeneration() < r.app.GetGeneration():
		overrule(pb.AppServiceStatus_PENDING, "Unknown", "Pending", "The cluster has not yet seen this generation.")
	}
	if r.silent {
		status.Problems = []*pb.Problem{{
			Reason:  "CLUSTER_DISCONNECTED",
			Message: fmt.Sprintf("The reconciler of cluster %s is not connected.", r.cluster),
			Hint:    "Running pods are not affected, and stored changes roll out when it connects. Ask the cluster's operators to check it.",
		}}
	}
	r.app.Status = status
}

func lostWrite(written time.Time) *pb.Problem {
	return &pb.Problem{
		Reason: "STORE_BEHIND_CLUSTER",
		Message: fmt.Sprintf("The cluster runs a write from %s that the database does not have, as after a restore. The app is left as it is.",
			written.Format(time.RFC3339)),
		Hint: "Ask an admin to run berth recover, which keeps what runs. Or apply the whole spec that should run.",
	}
}

func (r appRow) condition(kind, status, reason, message string, now time.Time) *pb.Condition {
	since := timestamppb.New(now)
	for _, before := range r.app.GetStatus().GetConditions() {
		if before.GetType() == kind && before.GetStatus() == status {
			since = before.GetLastTransitionTime()
		}
	}
	return &pb.Condition{
		Type: kind, Status: status, Reason: reason, Message: message,
		ObservedGeneration: r.app.GetGeneration(), LastTransitionTime: since,
	}
}
