package policy

import (
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// checkDigests holds a new rollout to policy.requireDigest. A rollback passes: it brings back
// what has run here, by its digest if that is known, and an incident cannot wait for better.
func (a *audit) checkDigests(stored, next *pb.AppService) {
	rollsBack := next.GetRollback() != nil && !proto.Equal(stored.GetRollback(), next.GetRollback())
	if !a.policy.GetRequireDigest() || rollsBack || stored != nil && next.GetRolloutGeneration() == stored.GetRolloutGeneration() {
		return
	}
	for _, field := range spec.TaggedImages(next) {
		a.broken.Addf(field, "is given by its tag alone, which policy.requireDigest refuses; write it as IMAGE@sha256:…, or promote it from where it has run")
	}
}
