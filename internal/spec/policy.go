package spec

import (
	"errors"
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
)

// ErrPolicy is wrapped, together with [Violations], when a valid spec breaks
// its environment's policy.
var ErrPolicy = errors.New("the environment's policy forbids this")

const defaultReplicas = 2

// FewestPods returns the least number of pods that a spec runs.
func FewestPods(spec *pb.AppServiceSpec) int32 {
	if spec.Replicas == nil {
		return defaultReplicas
	}
	return spec.GetReplicas()
}

func checkPolicy(spec *pb.AppServiceSpec, policy *pb.Policy) error {
	var v Violations
	if pods := FewestPods(spec); pods < policy.GetMinReplicas() {
		v.addf("spec.replicas", "is %d, and policy.minReplicas asks for at least %d", pods, policy.GetMinReplicas())
	}
	if err := v.err(); err != nil {
		return fmt.Errorf("%w: %w", ErrPolicy, err)
	}
	return nil
}
