package lifecycle

import (
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
)

// hasFailed tells a rollout that has failed from an app that broke long after it was ready.
func hasFailed(status *pb.AppServiceStatus) bool {
	return status.GetState() == pb.AppServiceStatus_FAILED &&
		(status.GetReadyGeneration() < status.GetObservedGeneration() || status.GetFailedProbation())
}

func isDegraded(status *pb.AppServiceStatus) bool {
	return status.GetState() == pb.AppServiceStatus_DEGRADED || status.GetState() == pb.AppServiceStatus_FAILED && !hasFailed(status)
}

// rolloutHasFailed reports whether a status says that the app's present rollout has
// failed. A scale that fails after the rollout was ready does not count.
func rolloutHasFailed(app *pb.AppService, status *pb.AppServiceStatus) bool {
	return status.GetState() == pb.AppServiceStatus_FAILED && status.GetObservedGeneration() >= app.GetRolloutGeneration() &&
		(status.GetReadyGeneration() < app.GetRolloutGeneration() || status.GetFailedProbation())
}

// Causes returns a status's problems without the notices, which never fail anything.
func Causes(status *pb.AppServiceStatus) []*pb.Problem {
	return slices.DeleteFunc(slices.Clone(status.GetProblems()), func(problem *pb.Problem) bool {
		// A newer reconciler can send a reason that has no rule here.
		rule := reason.Lookup(problem.GetReason())
		return rule != reason.Rule{} && rule.Severity == reason.Notice
	})
}

// blame says what the causes of a failure are a verdict on. One that blames the
// cluster can explain all the others, and a deadline only follows from the others.
func blame(causes []*pb.Problem) reason.Blame {
	found := map[reason.Blame]bool{}
	for _, problem := range causes {
		if problem.GetReason() != reason.DeadlineExceeded {
			found[reason.Lookup(problem.GetReason()).Blame] = true
		}
	}
	switch {
	case found[reason.Cluster]:
		return reason.Cluster
	case found[reason.Address] && !found[reason.Spec]:
		return reason.Address
	default:
		return reason.Spec
	}
}

func blamesContainer(causes []*pb.Problem) bool {
	return slices.ContainsFunc(causes, func(problem *pb.Problem) bool { return problem.GetContainer() != "" })
}

func hasLogTail(problems []*pb.Problem) bool {
	return slices.ContainsFunc(problems, func(problem *pb.Problem) bool { return problem.GetLogTail() != "" })
}
