package spec

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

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
