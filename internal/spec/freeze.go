package spec

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// FreezePath is how a mask names an environment's freeze.
const FreezePath = "policy.frozen"

// CheckFreeze refuses, in a frozen environment, every write but those that one
// needs in an incident: a rollback, a change of scale, a pause and its end.
func CheckFreeze(stored, next *pb.AppService, policy *pb.Policy) error {
	if !policy.GetFrozen() {
		return nil
	}
	if stored != nil {
		rolledBack := next.GetRollback() != nil && next.GetRolloutGeneration() != stored.GetRolloutGeneration()
		rest := proto.CloneOf(next)
		rest.Generation, rest.Paused = stored.GetGeneration(), stored.GetPaused()
		rest.Spec.Replicas, rest.Spec.Autoscaling = stored.GetSpec().Replicas, stored.GetSpec().GetAutoscaling()
		if rolledBack || proto.Equal(rest, stored) {
			return nil
		}
	}
	return fmt.Errorf("%w: %w", ErrPolicy,
		Invalid("spec", "cannot change while policy.frozen is set; you can still roll back, scale and pause, or ask an admin to end the freeze"))
}

// KeepFreeze keeps next frozen unless its patch meant to end the freeze. A freeze is
// set by hand, so a file that was written before it and replaces the whole policy
// does not count. A mask that names the field does, and so does a patch that was
// made from the stored environment, whose author has seen the freeze.
func KeepFreeze(stored, next, patch *pb.Environment, paths []string) {
	if stored.GetPolicy().GetFrozen() && !slices.Contains(paths, FreezePath) && !proto.Equal(patch.GetUpdateTime(), stored.GetUpdateTime()) {
		next.Policy = cmp.Or(next.GetPolicy(), new(pb.Policy))
		next.Policy.Frozen = true
	}
}
