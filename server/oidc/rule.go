package oidc

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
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

// needs reports whether the rule looks at a claim.
func (r rule) needs(claim, groupsClaim string) bool {
	return r.claims[claim] != "" || r.groups != nil && claim == groupsClaim
}

func (r *reader) rule(node *yamltree.Node, at, issuerURL string) rule {
	faults := len(r.faults)
	fields := r.object(node, at, "groups", "claims", "grants")
	parsed := rule{groups: r.texts(fields.optional("groups")), claims: map[string]string{}}
	for _, claim := range r.fields(fields.optional("claims")) {
		parsed.claims[claim.Key] = r.text(claim, at+".claims."+claim.Key)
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
func (r *reader) grant(node *yamltree.Node, at string) *pb.Grant {
	if node.Kind != yaml.MappingNode {
		r.faultf(at, "must be an object such as {role: viewer, environment: dev}")
		return nil
	}
	grant := new(pb.Grant)
	err := spec.ParseJSON([]byte(protojson.Format(asJSON(node))), grant)
	if err == nil {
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

// asJSON keeps every scalar as text, which is all that a grant holds.
func asJSON(node *yamltree.Node) *structpb.Value {
	switch {
	case node.IsNull():
		return structpb.NewNullValue()
	case node.Kind == yaml.ScalarNode:
		return structpb.NewStringValue(node.Value)
	case node.Kind == yaml.SequenceNode:
		return structpb.NewListValue(new(structpb.ListValue))
	}
	fields := map[string]*structpb.Value{}
	for _, field := range node.Children {
		fields[field.Key] = asJSON(field)
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: fields})
}
