package spec

import (
	"cmp"
	"slices"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

func (a *audit) checkNetwork(spec *pb.AppServiceSpec, at path) {
	kind, allowed := cmp.Or(spec.GetService().GetType(), "ClusterIP"), a.policy.GetAllowedServiceTypes()
	if hasService(spec) && len(allowed) > 0 && !MatchesAny(allowed, kind) {
		a.unlisted(at.field("service.type"), kind, "allowedServiceTypes", allowed)
	}
	for i, route := range spec.GetRoutes() {
		a.checkHost(route.GetHost(), at.field("routes").index(i).field("host"))
	}
}

// checkHost takes a wildcard host as plain text. Only a * in the pattern can
// match its *, so it passes only if every host that it stands for would.
func (a *audit) checkHost(host string, at path) {
	if allowed := a.policy.GetAllowedHosts(); len(allowed) > 0 && !matchesAnyFold(allowed, host) {
		a.unlisted(at, host, "allowedHosts", allowed)
	}
}

func matchesAnyFold(patterns []string, text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Matches(strings.ToLower(pattern), text) })
}
