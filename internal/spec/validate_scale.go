package spec

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
)

func (v *Violations) checkAutoscaling(autoscaling *pb.Autoscaling, at Path) {
	if autoscaling.GetMinReplicas() > autoscaling.GetMaxReplicas() && autoscaling.GetMaxReplicas() > 0 {
		v.Addf(at.Field("minReplicas"), "must not exceed maxReplicas")
	}
}

func (v *Violations) checkRollout(rollout *pb.Rollout, at Path) {
	if rollout.GetStrategy() == "Recreate" && (rollout.MaxSurge != nil || rollout.MaxUnavailable != nil) {
		v.Addf(at.Field("strategy"), "Recreate takes no maxSurge or maxUnavailable; remove them")
	}
	if isZero(rollout.GetMaxSurge()) && isZero(rollout.GetMaxUnavailable()) {
		v.Addf(at.Field("maxUnavailable"), "cannot be 0 while maxSurge is 0, as no pod could be replaced; raise one")
	}
	if rollout.DeadlineSeconds != nil && rollout.GetDeadlineSeconds() <= rollout.GetMinReadySeconds() {
		v.Addf(at.Field("deadlineSeconds"), "must be more than minReadySeconds")
	}
}

// isZero reports whether a count or a percentage is set to zero.
func isZero(value *structpb.Value) bool {
	return value != nil && value.GetNumberValue() == 0 && strings.Trim(value.GetStringValue(), "0%") == ""
}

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
