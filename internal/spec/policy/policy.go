// Package policy holds an app to the rules of its environment.
package policy

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/wildcard"
)

// Check decides whether policy lets next follow stored, which is nil for
// a new app. Next must be valid. The rules maxApps and frozen
// are about more than one spec, and are the caller's to check.
//
// A change of the scale or of the app's annotations meets only the rules about
// those, so that an app which is older than a rule can still be looked after.
func Check(stored, next *pb.AppService, policy *pb.Policy) error {
	a := audit{policy: policy}
	old, s := stored.GetSpec(), next.GetSpec()
	annotations := maps.Clone(next.GetAnnotations())
	if stored == nil || !spec.SameButScale(old, s) {
		a.checkSpec(s, "spec", spec.OtherContainers(s, "spec"))
	} else {
		maps.DeleteFunc(annotations, func(key, value string) bool {
			before, had := stored.GetAnnotations()[key]
			return had && before == value
		})
	}
	if !proto.Equal(old, s) {
		a.checkScale(s, "spec")
	}
	a.checkAnnotations(annotations, "annotations")
	a.checkDigests(stored, next)
	if err := a.broken.Err(); err != nil {
		return fmt.Errorf("%w: %w", spec.ErrPolicy, err)
	}
	return nil
}

// audit collects what a policy has against an app.
type audit struct {
	policy *pb.Policy
	broken spec.Violations
}

func (a *audit) checkSpec(s *pb.AppServiceSpec, at spec.Path, others iter.Seq2[spec.Path, *pb.Container]) {
	a.checkContainer(s, at)
	for at, c := range others {
		a.checkContainer(c, at)
	}
	// Its resources are all that a job does not take from the main container.
	for i, job := range s.GetJobs() {
		if job.Resources != nil {
			a.checkResources(job.GetResources(), at.Field("jobs").Index(i).Field("resources"))
		}
	}
	if own := s.GetPreDeploy().GetResources(); own != nil {
		a.checkResources(own, at.Field("preDeploy.resources"))
	}
	a.checkPodPrivileges(s, at)
	a.checkNetwork(s, at)
	a.checkAnnotations(s.GetPodAnnotations(), at.Field("podAnnotations"))
	a.checkAnnotations(s.GetService().GetAnnotations(), at.Field("service.annotations"))
	if name, allowed := s.GetServiceAccountName(), a.policy.GetAllowedServiceAccounts(); name != "" && name != "default" && !wildcard.MatchesAny(allowed, name) {
		a.unlisted(at.Field("serviceAccountName"), name, "allowedServiceAccounts", append([]string{"default"}, allowed...))
	}
	if s.GetPodPatch() != nil && !a.policy.GetAllowPodPatch() {
		a.needs(at.Field("podPatch"), "allowPodPatch", "remove it")
	}
	if s.GetAdopt() && !a.policy.GetAllowAdopt() {
		a.needs(at.Field("adopt"), "allowAdopt", "remove it")
	}
}

func (a *audit) checkContainer(c spec.Container, at spec.Path) {
	a.checkImage(c.GetImage(), at.Field("image"))
	a.checkResources(c.GetResources(), at.Field("resources"))
	a.checkContainerPrivileges(c, at)
}

// needs blames a field that a switch of the policy would allow.
func (a *audit) needs(at spec.Path, rule, fix string) {
	a.broken.Addf(at, "needs policy.%s; %s, or ask an admin to allow it", rule, fix)
}

// unlisted blames a value that a list of the policy lacks.
func (a *audit) unlisted(at spec.Path, value, rule string, allowed []string) {
	a.broken.Addf(at, "%q is not allowed by policy.%s; use one of %q, or ask an admin to add it", spec.Clip(value), rule, spec.Clip(strings.Join(allowed, ", ")))
}

func (a *audit) checkImage(image string, at spec.Path) {
	allowed := a.policy.GetAllowedRegistries()
	if len(allowed) == 0 {
		return
	}
	if named, err := reference.ParseNormalizedNamed(image); err == nil {
		if slices.ContainsFunc(allowed, func(pattern string) bool { return spec.ParseRegistry(pattern).Admits(named) }) {
			return
		}
		image = named.Name()
	}
	a.unlisted(at, image, "allowedRegistries", allowed)
}

func (a *audit) checkScale(s *pb.AppServiceSpec, at spec.Path) {
	fewest, fewestAt := spec.FewestPods(s), at.Field("replicas")
	most, mostAt := fewest, fewestAt
	if autoscaling := s.GetAutoscaling(); autoscaling != nil {
		fewestAt, most, mostAt = at.Field("autoscaling.minReplicas"), autoscaling.GetMaxReplicas(), at.Field("autoscaling.maxReplicas")
	}
	if limit := a.policy.GetMinReplicas(); fewest < limit && !spec.IsJobOnly(s) {
		a.broken.Addf(fewestAt, "is %d, and policy.minReplicas asks for at least %d", fewest, limit)
	}
	if limit := a.policy.GetMaxReplicas(); a.policy != nil && a.policy.MaxReplicas != nil && most > limit {
		a.broken.Addf(mostAt, "is %d, and policy.maxReplicas allows at most %d", most, limit)
	}
}

func (a *audit) checkResources(resources *pb.Resources, at spec.Path) {
	if !a.policy.GetRequireResources() {
		return
	}
	require := func(list map[string]*structpb.Value, at spec.Path, name, example string) {
		// To Kubernetes, zero is the same as none.
		if quantity, _ := spec.ParseQuantity(list[name]); quantity.Sign() <= 0 {
			a.broken.Addf(at.Key(name), "is required by policy.requireResources; set it above zero, such as %q", example)
		}
	}
	require(resources.GetRequests(), at.Field("requests"), "cpu", "100m")
	require(resources.GetRequests(), at.Field("requests"), "memory", "128Mi")
	require(resources.GetLimits(), at.Field("limits"), "memory", "128Mi")
}
