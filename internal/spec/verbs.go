package spec

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// Apply returns the app that results from replacing stored, which is nil for a
// new app, by body.
func Apply(stored, body *pb.AppService) *pb.AppService {
	next := new(pb.AppService)
	if stored != nil {
		next = proto.CloneOf(stored)
	}
	next.Labels, next.Annotations, next.Spec = body.GetLabels(), body.GetAnnotations(), proto.CloneOf(body.GetSpec())
	// A pipeline that does not mention the scale must not undo a :scale.
	if stored != nil && next.Spec.Replicas == nil {
		next.Spec.Replicas = stored.Spec.Replicas
	}
	return next
}

// Update returns the app that results from merging patch into stored.
func Update(stored, patch *pb.AppService, paths []string) (*pb.AppService, error) {
	next, err := Merge(stored, patch, paths)
	if err != nil {
		return nil, err
	}
	// Recreate is an alternative to the rolling update's settings.
	if asked, rollout := patch.GetSpec().GetRollout(), next.GetSpec().GetRollout(); asked.GetStrategy() == "Recreate" && rollout.GetStrategy() == "Recreate" {
		rollout.MaxSurge, rollout.MaxUnavailable = asked.GetMaxSurge(), asked.GetMaxUnavailable()
	}
	return next, Validate(next)
}

// Scale returns stored with another number of replicas.
func Scale(stored *pb.AppService, replicas int32) *pb.AppService {
	next := proto.CloneOf(stored)
	next.Spec.Replicas = &replicas
	return next
}

// Admit decides whether next may follow stored, which is nil for a new app, and
// gives it a new generation if its spec differs.
func Admit(stored, next *pb.AppService, policy *pb.Policy) error {
	if proto.Equal(stored.GetSpec(), next.GetSpec()) {
		return nil
	}
	if size := proto.Size(next.GetSpec()); size > maxSpecBytes {
		return fmt.Errorf("%w: %w", ErrTooLarge, Invalid("spec", "takes %d KiB; keep it within 256 KiB", size>>10))
	}
	if err := checkPolicy(next.GetSpec(), policy); err != nil {
		return err
	}
	next.Generation = stored.GetGeneration() + 1
	if stored == nil || !proto.Equal(withoutScale(stored.GetSpec()), withoutScale(next.GetSpec())) {
		next.RolloutGeneration = next.GetGeneration()
	}
	return nil
}

func withoutScale(spec *pb.AppServiceSpec) *pb.AppServiceSpec {
	spec = proto.CloneOf(spec)
	spec.Replicas = nil
	return spec
}
