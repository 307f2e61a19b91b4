package spec

import (
	"maps"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
)

// Apply returns the app that results from replacing stored, which is nil for a
// new app, by body.
func Apply(stored, body *pb.AppService) *pb.AppService {
	next := new(pb.AppService)
	if stored != nil {
		next = proto.CloneOf(stored)
	}
	next.LostWrite = nil
	next.Labels, next.Annotations, next.Spec = body.GetLabels(), body.GetAnnotations(), proto.CloneOf(body.GetSpec())
	// A pipeline that does not mention the scale must not undo a :scale.
	if stored != nil && next.Spec.Replicas == nil && next.Spec.Autoscaling == nil {
		next.Spec.Replicas, next.Spec.Autoscaling = stored.Spec.Replicas, stored.Spec.Autoscaling
		if lost := stored.GetLostWrite(); lost != nil {
			next.Spec.Replicas, next.Spec.Autoscaling = lost.Replicas, lost.GetAutoscaling()
		}
	}
	if next.GetSpec().GetImage() != stored.GetSpec().GetImage() || stored.GetLostWrite() != nil {
		next.PinnedDigest = ""
	}
	return next
}

// Update returns the app that results from merging patch into stored.
func Update(stored, patch *pb.AppService, paths []string) (*pb.AppService, error) {
	next, err := Merge(stored, patch, paths)
	if err != nil {
		return nil, err
	}
	if image := next.GetSpec().GetImage(); image != stored.GetSpec().GetImage() {
		// The patch goes on top, so a list of containers that it writes has the last word.
		next, _ = Merge(WithImage(stored, image), patch, paths)
	}
	// Recreate is an alternative to the rolling update's settings.
	if asked, rollout := patch.GetSpec().GetRollout(), next.GetSpec().GetRollout(); asked.GetStrategy() == "Recreate" && rollout.GetStrategy() == "Recreate" {
		rollout.MaxSurge, rollout.MaxUnavailable = asked.GetMaxSurge(), asked.GetMaxUnavailable()
	}
	return next, Validate(next)
}

// WithImage returns stored with another image and no pin. Containers that shared
// the main one's image get the new one too, as they are built to run together.
func WithImage(stored *pb.AppService, image string) *pb.AppService {
	next := proto.CloneOf(stored)
	for _, container := range OtherContainers(next.GetSpec(), "spec") {
		if container.GetImage() == stored.GetSpec().GetImage() {
			container.Image = image
		}
	}
	next.Spec.Image, next.PinnedDigest = image, ""
	return next
}

// Scale returns stored with another number of replicas.
func Scale(stored *pb.AppService, replicas int32) (*pb.AppService, error) {
	if stored.GetSpec().GetAutoscaling() != nil {
		return nil, Invalid("replicas", "is up to the autoscaler; change spec.autoscaling, or replace it by setting spec.replicas")
	}
	next := proto.CloneOf(stored)
	next.Spec.Replicas = &replicas
	return next, nil
}

// Restart returns stored with a new restart stamp. Its pods pull the tag again, so it loses its pin, unless the policy lets no pod pull
// a tag. It also keeps a pin that has yet to roll out, or the tag would bring those bytes past the canary or the migration that has stopped them.
func Restart(policy *pb.Policy, stored *pb.AppService, now time.Time) *pb.AppService {
	next := proto.CloneOf(stored)
	next.RestartTime = timestamppb.New(now)
	unproven := stored.GetStatus().GetReadyGeneration() < stored.GetRolloutGeneration() && stored.GetRollback() == nil
	if !policy.GetRequireDigest() && !unproven {
		next.PinnedDigest = ""
	}
	return next
}

// SetPaused returns stored, paused or resumed.
func SetPaused(stored *pb.AppService, paused bool) *pb.AppService {
	next := proto.CloneOf(stored)
	next.Paused = paused
	return next
}

// Admit decides whether next may follow stored, which is nil for a new app, and
// gives it a new generation if it asks anything new of the cluster. Policy is checked apart.
// lastReady is the spec that was last ready, and may be nil.
func Admit(stored, next *pb.AppService, lastReady *pb.AppServiceSpec) error {
	if err := checkCurrent(next); err != nil {
		return err
	}
	// After a lost write no one knows what runs, so even the same spec is a new rollout.
	anew := !proto.Equal(stored.GetRestartTime(), next.GetRestartTime()) || stored.GetLostWrite() != nil || !SameSecrets(stored, next) ||
		stored.GetPinnedDigest() != next.GetPinnedDigest() || !proto.Equal(stored.GetRollback(), next.GetRollback())
	changed := !proto.Equal(stored.GetSpec(), next.GetSpec())
	annotated := !maps.Equal(stored.GetAnnotations(), next.GetAnnotations())
	if changed || annotated {
		if err := checkSize(next); err != nil {
			return err
		}
	}
	if changed && stored != nil {
		if err := checkTransition(stored, next, lastReady); err != nil {
			return err
		}
	}
	if !changed && !annotated && !anew {
		return nil
	}
	next.Generation = stored.GetGeneration() + 1
	if stored == nil || anew || !SameButScale(stored.GetSpec(), next.GetSpec()) {
		startRollout(stored, next)
	}
	return nil
}

// SameButScale reports whether two specs differ in at most their replicas and autoscaling.
func SameButScale(a, b *pb.AppServiceSpec) bool {
	// Most deploys change the image, which spares them the copies.
	return a.GetImage() == b.GetImage() && proto.Equal(WithoutScale(a), WithoutScale(b))
}

// WithoutScale returns a copy of a spec with neither replicas nor autoscaling.
func WithoutScale(spec *pb.AppServiceSpec) *pb.AppServiceSpec {
	spec = proto.CloneOf(spec)
	spec.Replicas, spec.Autoscaling = nil, nil
	return spec
}
