package manifest

import (
	"go.yaml.in/yaml/v3"

	"berth.dev/berth/internal/spec"
)

// member is a key of a mapping, with its value.
type member struct {
	key   string
	line  int
	value *yaml.Node
}

// members returns what a mapping holds, its merge keys resolved. A mapping's own
// keys win over merged ones, and an earlier merge over a later.
func (p *parser) members(mapping *yaml.Node, path string, depth int) (members []member) {
	var merged []*yaml.Node
	lines := map[string]int{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := follow(mapping.Content[i]), follow(mapping.Content[i+1])
		if !p.budget.spend(key, depth) {
			return nil
		}
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			p.failf(key.Line, path, "has a key that is not text; fill in any {{ template }}, or put it in quotes")
		case repeated:
			p.failf(key.Line, path, "the key %q is already on line %d; keep one", spec.Clip(key.Value), first)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.Tag == "!!merge":
			merged = []*yaml.Node{value}
		default:
			members = append(members, member{key.Value, key.Line, value})
		}
		lines[key.Value] = key.Line
	}
	for _, source := range merged {
		for _, m := range p.mergedMembers(follow(source), path, depth+1) {
			if _, taken := lines[m.key]; !taken {
				lines[m.key] = m.line
				members = append(members, m)
			}
		}
	}
	return members
}

func (p *parser) mergedMembers(source *yaml.Node, path string, depth int) []member {
	if !p.budget.spend(source, depth) {
		return nil
	}
	if source.Kind != yaml.MappingNode {
		p.failf(source.Line, path, "<< takes an object or a list of objects")
		return nil
	}
	return p.members(source, path, depth)
}

// follow returns what an alias stands for, and any other node as it is.
func follow(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
