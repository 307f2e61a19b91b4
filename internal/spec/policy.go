package spec

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// ErrPolicy is wrapped, together with [Violations], when a valid spec breaks
// its environment's policy.
var ErrPolicy = errors.New("the environment's policy forbids this")

// CheckPolicy decides whether policy lets next follow stored, which is nil for
// a new app. Next must be valid. The rules maxApps and frozen
// are about more than one spec, and are the caller's to check.
//
// A change of the scale or of the app's annotations meets only the rules about
// those, so that an app which is older than a rule can still be looked after.
func CheckPolicy(stored, next *pb.AppService, policy *pb.Policy) error {
	a := audit{policy: policy}
	old, spec := stored.GetSpec(), next.GetSpec()
	annotations := maps.Clone(next.GetAnnotations())
	if stored == nil || !proto.Equal(withoutScale(old), withoutScale(spec)) {
		a.checkSpec(spec, "spec")
	} else {
		maps.DeleteFunc(annotations, func(key, value string) bool {
			before, had := stored.GetAnnotations()[key]
			return had && before == value
		})
	}
	if !proto.Equal(old, spec) {
		a.checkScale(spec, "spec")
	}
	a.checkAnnotations(annotations, "annotations")
	if err := a.broken.err(); err != nil {
		return fmt.Errorf("%w: %w", ErrPolicy, err)
	}
	return nil
}

// audit collects what a policy has against an app.
type audit struct {
	policy *pb.Policy
	broken Violations
}

func (a *audit) checkSpec(spec *pb.AppServiceSpec, at path) {
	a.checkContainer(spec, at)
	for at, c := range otherContainers(spec, at) {
		a.checkContainer(c, at)
	}
	// Its resources are all that a job does not take from the main container.
	for i, job := range spec.GetJobs() {
		if job.Resources != nil {
			a.checkResources(job.GetResources(), at.field("jobs").index(i).field("resources"))
		}
	}
	a.checkPodPrivileges(spec, at)
	a.checkNetwork(spec, at)
	a.checkAnnotations(spec.GetPodAnnotations(), at.field("podAnnotations"))
	a.checkAnnotations(spec.GetService().GetAnnotations(), at.field("service.annotations"))
	if name, allowed := spec.GetServiceAccountName(), a.policy.GetAllowedServiceAccounts(); name != "" && name != "default" && !MatchesAny(allowed, name) {
		a.unlisted(at.field("serviceAccountName"), name, "allowedServiceAccounts", append([]string{"default"}, allowed...))
	}
	if spec.GetPodPatch() != nil && !a.policy.GetAllowPodPatch() {
		a.needs(at.field("podPatch"), "allowPodPatch", "remove it")
	}
	if spec.GetAdopt() && !a.policy.GetAllowAdopt() {
		a.needs(at.field("adopt"), "allowAdopt", "remove it")
	}
}

func (a *audit) checkContainer(c container, at path) {
	a.checkImage(c.GetImage(), at.field("image"))
	a.checkResources(c.GetResources(), at.field("resources"))
	a.checkContainerPrivileges(c, at)
}

// needs blames a field that a switch of the policy would allow.
func (a *audit) needs(at path, rule, fix string) {
	a.broken.addf(at, "needs policy.%s; %s, or ask an admin to allow it", rule, fix)
}

// unlisted blames a value that a list of the policy lacks.
func (a *audit) unlisted(at path, value, rule string, allowed []string) {
	a.broken.addf(at, "%q is not allowed by policy.%s; use one of %q, or ask an admin to add it", Clip(value), rule, Clip(strings.Join(allowed, ", ")))
}
