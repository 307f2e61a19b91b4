package spec

import (
	"cmp"

	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
)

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

func (a *audit) checkScale(spec *pb.AppServiceSpec, at path) {
	fewest, fewestAt := FewestPods(spec), at.field("replicas")
	most, mostAt := fewest, fewestAt
	if autoscaling := spec.GetAutoscaling(); autoscaling != nil {
		fewestAt, most, mostAt = at.field("autoscaling.minReplicas"), autoscaling.GetMaxReplicas(), at.field("autoscaling.maxReplicas")
	}
	if limit := a.policy.GetMinReplicas(); fewest < limit {
		a.broken.addf(fewestAt, "is %d, and policy.minReplicas asks for at least %d", fewest, limit)
	}
	if limit := a.policy.GetMaxReplicas(); a.policy != nil && a.policy.MaxReplicas != nil && most > limit {
		a.broken.addf(mostAt, "is %d, and policy.maxReplicas allows at most %d", most, limit)
	}
}

func (a *audit) checkResources(resources *pb.Resources, at path) {
	if !a.policy.GetRequireResources() {
		return
	}
	require := func(list map[string]*structpb.Value, at path, name, example string) {
		// To Kubernetes, zero is the same as none.
		if quantity, _ := parseQuantity(list[name]); quantity.Sign() <= 0 {
			a.broken.addf(at.key(name), "is required by policy.requireResources; set it above zero, such as %q", example)
		}
	}
	require(resources.GetRequests(), at.field("requests"), "cpu", "100m")
	require(resources.GetRequests(), at.field("requests"), "memory", "128Mi")
	require(resources.GetLimits(), at.field("limits"), "memory", "128Mi")
}
