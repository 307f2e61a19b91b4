package spec

import (
	"cmp"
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
	switch autoscaling := spec.GetAutoscaling(); {
	case autoscaling != nil:
		return cmp.Or(autoscaling.GetMinReplicas(), min(defaultReplicas, autoscaling.GetMaxReplicas()))
	case spec.Replicas != nil:
		return spec.GetReplicas()
	case len(spec.GetStorage()) > 0:
		return 1
	default:
		return defaultReplicas
	}
}

func checkPolicy(spec *pb.AppServiceSpec, policy *pb.Policy) error {
	var v Violations
	if pods := FewestPods(spec); pods < policy.GetMinReplicas() {
		field := path("spec.replicas")
		if spec.GetAutoscaling() != nil {
			field = "spec.autoscaling.minReplicas"
		}
		v.addf(field, "is %d, and policy.minReplicas asks for at least %d", pods, policy.GetMinReplicas())
	}
	if spec.GetPodPatch() != nil && !policy.GetAllowPodPatch() {
		v.addf("spec.podPatch", "needs policy.allowPodPatch; remove it, or ask the environment's admin")
	}
	if err := v.err(); err != nil {
		return fmt.Errorf("%w: %w", ErrPolicy, err)
	}
	return nil
}
