package specgen

import (
	"fmt"
	"slices"
	"strings"

	"berth.dev/berth/internal/spec"
)

// without returns the node at a path less the parts that are blamed. It returns
// nil if the node itself is blamed, or lacks something.
func without(node any, at string, violations spec.Violations) any {
	if len(violations) == 0 {
		return node
	}
	prune := func(child any, at string) any {
		var own, others spec.Violations
		for _, violation := range violations {
			if isWithin(violation.Field, at) {
				own = append(own, violation)
			} else {
				others = append(others, violation)
			}
		}
		violations = others
		return without(child, at, own)
	}
	switch parent := node.(type) {
	case object:
		for name, child := range parent {
			if parent[name] = prune(child, strings.TrimPrefix(at+"."+name, ".")); parent[name] == nil {
				delete(parent, name)
			}
		}
	case entries:
		for key, child := range parent {
			if prune(child, fmt.Sprintf("%s[%q]", at, spec.Clip(key))) == nil {
				delete(parent, key)
			}
		}
	case list:
		for i, child := range parent {
			parent[i] = prune(child, fmt.Sprintf("%s[%d]", at, i))
		}
		node = slices.DeleteFunc(parent, func(child any) bool { return child == nil })
	}
	if len(violations) > 0 {
		return nil
	}
	return node
}

func isWithin(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
