package spec

import (
	"regexp"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
)

var (
	serviceTypes = []string{"ClusterIP", "NodePort", "LoadBalancer"}

	hostPattern       = regexp.MustCompile(`^[-a-zA-Z0-9*]+(\.[-a-zA-Z0-9*]+)*$`)
	accountPattern    = regexp.MustCompile(`^[-a-z0-9.*]+$`)
	annotationPattern = regexp.MustCompile(`^([-a-z0-9.*]+/)?[-a-zA-Z0-9._*]+$`)
)

// checkPolicy refuses rules that nothing could meet, as they can only be mistakes.
func (v *Violations) checkPolicy(policy *pb.Policy, at path) {
	if policy.MaxReplicas != nil && policy.GetMinReplicas() > policy.GetMaxReplicas() {
		v.addf(at.field("minReplicas"), "must not exceed maxReplicas, which is %d", policy.GetMaxReplicas())
	}
	each := func(rule string, patterns []string, valid func(string) bool, want string) {
		for i, pattern := range patterns {
			if pattern != "" && !valid(pattern) {
				v.addf(at.field(rule).index(i), "%q can match nothing; write %s", Clip(pattern), want)
			}
		}
	}
	each("allowedRegistries", policy.GetAllowedRegistries(), func(pattern string) bool { return parseRegistry(pattern).isValid() },
		"a registry's host and perhaps a path, with no scheme or tag, such as registry.example.com or docker.io/acme/*")
	each("allowedServiceTypes", policy.GetAllowedServiceTypes(), func(pattern string) bool {
		return slices.ContainsFunc(serviceTypes, func(kind string) bool { return Matches(pattern, kind) })
	}, "ClusterIP, NodePort or LoadBalancer")
	each("allowedHosts", policy.GetAllowedHosts(), hostPattern.MatchString, "a host with no scheme, port or path, such as *.shop.example.com")
	each("allowedServiceAccounts", policy.GetAllowedServiceAccounts(), accountPattern.MatchString, "a name in lowercase with no namespace, such as shop-*")
	each("allowedAnnotations", policy.GetAllowedAnnotations(), annotationPattern.MatchString, "a key with no value, such as prometheus.io/*")
}
