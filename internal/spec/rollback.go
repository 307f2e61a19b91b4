package spec

import (
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// RollBack returns stored with the spec of an earlier revision, or unchanged if
// that would change nothing. cause is why the present rollout failed, if it did.
func RollBack(stored *pb.AppService, to *pb.Revision, cause []*pb.Problem) *pb.AppService {
	next := proto.CloneOf(stored)
	if restored := restore(stored.GetSpec(), to.GetSpec()); !proto.Equal(restored, stored.GetSpec()) {
		next.Spec = restored
		next.Rollback = &pb.Rollback{Revision: to.GetRevision(), UndoneGeneration: stored.GetRolloutGeneration(), Problems: cause}
	}
	return next
}

// WouldRollBack reports whether going back to an earlier spec would change the present one.
func WouldRollBack(present, earlier *pb.AppServiceSpec) bool {
	return !proto.Equal(restore(present, earlier), present)
}

// restore returns an earlier spec with the present scale, and with the present
// sizes of disks, which cannot shrink.
func restore(present, earlier *pb.AppServiceSpec) *pb.AppServiceSpec {
	restored := proto.CloneOf(earlier)
	restored.Replicas, restored.Autoscaling = present.Replicas, present.GetAutoscaling()
	for _, disk := range restored.GetStorage() {
		for _, grown := range present.GetStorage() {
			if grown.GetName() == disk.GetName() {
				disk.Size = grown.GetSize()
			}
		}
	}
	return restored
}

// Promote returns stored with the image of source, or unchanged if it has that image.
func Promote(stored, source *pb.AppService) *pb.AppService {
	next := proto.CloneOf(stored)
	if image := source.GetSpec().GetImage(); image != stored.GetSpec().GetImage() {
		next.Spec.Image = image
		next.Promotion = &pb.Promotion{Source: source.GetName(), SourceRevision: source.GetGeneration(), SourceUid: source.GetUid()}
	}
	return next
}

// startRollout forgets how the rollout before came about.
func startRollout(stored, next *pb.AppService) {
	next.RolloutGeneration = next.GetGeneration()
	if proto.Equal(stored.GetRollback(), next.GetRollback()) {
		next.Rollback = nil
	}
	if proto.Equal(stored.GetPromotion(), next.GetPromotion()) {
		next.Promotion = nil
	}
}
