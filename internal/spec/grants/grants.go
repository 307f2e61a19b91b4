// Package grants has the rules of where a grant holds, and of who answers for a token.
package grants

import (
	"k8s.io/apimachinery/pkg/labels"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Reaches reports whether a grant holds in an environment, where nil stands for all.
// A preview has its source's labels, so a grant that reaches one reaches the other.
func Reaches(grant *pb.Grant, environment *pb.Environment) bool {
	matches := includes(environment.GetLabels(), Condition(grant))
	switch id := grant.GetEnvironment(); id {
	case names.All:
		return true
	case "":
		return matches && len(grant.GetSelector()) > 0
	default:
		return matches && (id == names.ID(environment.GetName()) || id == environment.GetPreview().GetSource())
	}
}

// Condition returns the labels that an environment must have for a grant to hold there.
func Condition(grant *pb.Grant) map[string]string {
	if grant.GetEnvironment() != "" {
		return grant.GetWithin()
	}
	return grant.GetSelector()
}

// Covers reports whether held reaches every environment that other does, whatever
// their roles. named is the environment that other names, if that exists.
func Covers(held, other *pb.Grant, named *pb.Environment) bool {
	switch {
	case held.GetEnvironment() == names.All:
		return true
	case other.GetEnvironment() == names.All || other.GetCluster() != "" || held.GetCluster() != "":
		return false
	case named != nil && Reaches(held, named):
		return true
	default:
		return (held.GetEnvironment() == "" || held.GetEnvironment() == other.GetEnvironment()) && includes(Condition(other), Condition(held))
	}
}

func includes(all, some map[string]string) bool {
	return labels.ValidatedSetSelector(some).Matches(labels.Set(all))
}

// Delegator returns the id of the environment's admin from whom a token's rights were
// passed down, through any number of tokens. It is empty if an admin of all gave them.
func Delegator(creators []*pb.Creator) (id string) {
	for _, creator := range creators {
		if creator.GetDelegated() {
			id = creator.GetId()
		}
	}
	return id
}
