package oidc

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// rule gives grants to callers who are in one of its groups and have all of its claims.
type rule struct {
	groups []string
	claims map[string]string
	grants []*pb.Grant
}

func (r rule) matches(claims claims, groupsClaim string) bool {
	for name, pattern := range r.claims {
		if !claims.match(name, pattern) {
			return false
		}
	}
	return r.groups == nil || claims.match(groupsClaim, r.groups...)
}

func (r *reader) rule(node *yaml.Node, at, issuerURL string) rule {
	faults := len(r.faults)
	fields := r.object(node, at, "groups", "claims", "grants")
	parsed := rule{groups: r.texts(fields.optional("groups")), claims: map[string]string{}}
	patterns := r.entries(fields.optional("claims"))
	for _, name := range slices.Sorted(maps.Keys(patterns)) {
		parsed.claims[name] = r.text(patterns[name], at+".claims."+name)
	}
	if len(r.faults) == faults {
		if err := parsed.checkNarrow(issuerURL); err != nil {
			r.faultf(at, "%v", err)
		}
	}
	for at, node := range r.list(fields.required("grants", "give a list such as [{role: viewer, environment: dev}]")) {
		parsed.grants = append(parsed.grants, r.grant(node, at))
	}
	return parsed
}

// grant goes through JSON, so that a grant reads here exactly as it does in the API.
func (r *reader) grant(node *yaml.Node, at string) *pb.Grant {
	var fields map[string]any
	err := node.Decode(&fields)
	data, jsonErr := json.Marshal(fields)
	if err != nil || jsonErr != nil || fields == nil {
		r.faultf(at, "must be an object such as {role: viewer, environment: dev}, with each field once")
		return nil
	}
	grant := new(pb.Grant)
	if err = spec.ParseJSON(data, grant); err == nil {
		// Inside a token, a fault of the grant as a whole has a path too.
		err = spec.Validate(&pb.Token{DisplayName: "rule", Grants: []*pb.Grant{grant}})
	}
	violations, ok := errors.AsType[spec.Violations](err)
	if err != nil && !ok {
		r.faultf(at, "%v", err)
	}
	for _, violation := range violations {
		field, inToken := strings.CutPrefix(violation.Field, "grants[0]")
		if !inToken {
			field = "." + field
		}
		r.faultf(at+field, "%s", violation.Description)
	}
	return grant
}
