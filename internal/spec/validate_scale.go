package spec

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/promql"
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

// CanRunTwoVersions reports whether a spec's new pods may run beside its old ones, as a canary's do.
func CanRunTwoVersions(spec *pb.AppServiceSpec) bool {
	return len(spec.GetStorage()) == 0 && spec.GetRollout().GetStrategy() != "Recreate"
}

func (v *Violations) checkCanaryFits(spec *pb.AppServiceSpec, at Path) {
	if canary := spec.GetRollout().GetCanary(); canary != nil && (canary.Enabled == nil || canary.GetEnabled()) && !CanRunTwoVersions(spec) {
		v.Addf(at.Field("rollout.canary"), "runs new pods beside the old ones, so it cannot go with storage or the strategy Recreate; remove it")
	}
}

func (v *Violations) checkCanary(canary *pb.Canary, at Path) {
	for i, step := range canary.GetSteps() {
		if i > 0 && step.GetPercent() < canary.GetSteps()[i-1].GetPercent() {
			v.Addf(at.Field("steps").Index(i).Field("percent"), "must not be less than that of the step before")
		}
	}
	names := firstUse{}
	for i, check := range canary.GetChecks() {
		at := at.Field("checks").Index(i)
		v.unique(names, check.GetName(), at.Field("name"))
		if err := promql.Check(check.GetQuery()); err != nil {
			v.Addf(at.Field("query"), "%v", err)
		}
		switch {
		case check.Min == nil && check.Max == nil:
			v.Addf(at.Field("max"), "is required unless min is set, or the check could never fail")
		case check.Min != nil && check.Max != nil && check.GetMin() > check.GetMax():
			v.Addf(at.Field("min"), "must not exceed max")
		}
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
