package spec

import (
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
)

func (v *Violations) checkAutoscaling(autoscaling *pb.Autoscaling, at path) {
	if autoscaling.GetMinReplicas() > autoscaling.GetMaxReplicas() && autoscaling.GetMaxReplicas() > 0 {
		v.addf(at.field("minReplicas"), "must not exceed maxReplicas")
	}
}

func (v *Violations) checkRollout(rollout *pb.Rollout, at path) {
	if rollout.GetStrategy() == "Recreate" && (rollout.MaxSurge != nil || rollout.MaxUnavailable != nil) {
		v.addf(at.field("strategy"), "Recreate takes no maxSurge or maxUnavailable; remove them")
	}
	if isZero(rollout.GetMaxSurge()) && isZero(rollout.GetMaxUnavailable()) {
		v.addf(at.field("maxUnavailable"), "cannot be 0 while maxSurge is 0, as no pod could be replaced; raise one")
	}
	if rollout.DeadlineSeconds != nil && rollout.GetDeadlineSeconds() <= rollout.GetMinReadySeconds() {
		v.addf(at.field("deadlineSeconds"), "must be more than minReadySeconds")
	}
}

// isZero reports whether a count or a percentage is set to zero.
func isZero(value *structpb.Value) bool {
	return value != nil && value.GetNumberValue() == 0 && strings.Trim(value.GetStringValue(), "0%") == ""
}
