// Package preview has the rules by which an environment and its apps are copied into a preview.
package preview

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
)

// SourceLabel is on every preview, beside its source's labels, so that a selector can choose previews alone.
const SourceLabel = "berth.dev/preview-of"

const (
	defaultMax    = 10
	defaultTTL    = 24 * time.Hour
	defaultMaxTTL = 7 * 24 * time.Hour
)

// CheckSource refuses an environment that cannot be forked.
func CheckSource(source *pb.Environment) error {
	id := names.ID(source.GetName())
	switch {
	case source.GetPreview() != nil:
		return fmt.Errorf("%w: %s is itself a preview; fork %s", spec.ErrPolicy, id, source.GetPreview().GetSource())
	case source.GetPolicy().GetRequiredApprovals() > 0:
		return fmt.Errorf("%w: %s has policy.requiredApprovals, and a copy would run its settings with code that no one approved; fork another environment", spec.ErrPolicy, id)
	case source.GetPolicy().GetPreviews() == nil:
		return fmt.Errorf("%w: %s has no policy.previews; ask an admin to set it", spec.ErrPolicy, id)
	}
	return nil
}

// Max returns how many previews an environment may have.
func Max(source *pb.Environment) int32 {
	if rules := source.GetPolicy().GetPreviews(); rules != nil && rules.Max != nil {
		return rules.GetMax()
	}
	return defaultMax
}

// Life returns how long a preview lasts after a fork that asked for a ttl, which may be nil.
func Life(source *pb.Environment, asked *durationpb.Duration) (time.Duration, error) {
	most := cmp.Or(source.GetPolicy().GetPreviews().GetMaxTtl().AsDuration(), defaultMaxTTL)
	if asked.AsDuration() > most {
		return 0, fmt.Errorf("%w: %w", spec.ErrPolicy, spec.Invalid("ttl", "is over policy.previews.maxTtl, which is %v; ask for less, and fork again to extend it", most))
	}
	return cmp.Or(asked.AsDuration(), min(defaultTTL, most)), nil
}

// New returns a preview that has yet to [Follow] its source.
//
// Its namespace is random. One that the caller could choose or foresee might be someone
// else's, or hold the disks of an earlier preview, and it is deleted with this one.
func New(source *pb.Environment, id, creator string) *pb.Environment {
	return &pb.Environment{
		Name: names.Environment(id), Cluster: source.GetCluster(), Namespace: "preview-" + id + "-" + strings.ToLower(rand.Text()[:8]),
		Preview: &pb.Preview{Source: names.ID(source.GetName()), SourceNamespace: source.GetNamespace(), Creator: creator},
	}
}

// Follow returns a preview with its source's present labels, routing and policy.
func Follow(stored, source *pb.Environment) *pb.Environment {
	next := proto.CloneOf(stored)
	next.Labels = map[string]string{}
	maps.Copy(next.Labels, source.GetLabels())
	next.Labels[SourceLabel] = names.ID(source.GetName())

	if next.Routing = proto.CloneOf(source.GetRouting()); next.GetRouting().GetGateway() != nil {
		next.Routing.Gateway.Namespace = cmp.Or(next.GetRouting().GetGateway().GetNamespace(), source.GetNamespace())
	}

	policy := cmp.Or(proto.CloneOf(source.GetPolicy()), new(pb.Policy))
	// No host is under .invalid, whereas an empty list would allow all.
	policy.AllowedHosts = []string{"*-" + names.ID(stored.GetName()) + "." + cmp.Or(policy.GetPreviews().GetHostSuffix(), "invalid")}
	policy.SharedHosts, policy.MinReplicas, policy.Canary = nil, nil, nil
	policy.Previews = &pb.PreviewPolicy{Max: new(int32(0)), RunPreDeploy: policy.GetPreviews().GetRunPreDeploy()}
	policy.Frozen = stored.GetPolicy().GetFrozen()
	next.Policy = policy
	return next
}
