package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxObjectBytes is more than etcd stores for one object.
const maxObjectBytes = 4 << 20

// appendObjects adds an object, or all that a list holds. It reports a spent budget once.
func (p *parser) appendObjects(objects []*yaml.Node, node *yaml.Node, depth int) []*yaml.Node {
	if p.budget.exceeded {
		return objects
	}
	line := node.Line
	node = follow(node)
	p.budget.limit = min(p.budget.spent+maxObjectBytes, 4*p.budget.fileBytes+16<<20)
	switch items, isList := listItems(node); {
	case !p.budget.spend(node, depth), isNull(node):
	case len(objects) >= maxDocuments:
		p.budget.exceeded = true
	case isList:
		for _, item := range items {
			objects = p.appendObjects(objects, item, depth+1)
		}
		return objects
	case kindOfObject(node) == "CustomResourceDefinition":
		// Its schema may be deeper than the budget allows, and nobody reads it.
		objects = append(objects, p.expand(withoutKey(node, "spec"), 0))
	default:
		objects = append(objects, p.expand(node, 0))
	}
	if p.budget.exceeded {
		p.failf(line, "", "is too large or too deeply nested; with any aliases expanded, a file may have %d objects of 4 MiB each", maxDocuments)
	}
	return objects
}

// listItems knows arrays, kubectl's List, and the API server's lists such as DeploymentList.
func listItems(node *yaml.Node) ([]*yaml.Node, bool) {
	if node.Kind == yaml.SequenceNode {
		return node.Content, true
	}
	kind, items := kindOfObject(node), valueOf(node, "items")
	if !strings.HasSuffix(kind, "List") || items == nil || items.Kind != yaml.SequenceNode && !isNull(items) {
		return nil, false
	}
	// The API server leaves the items' kind and version to the list.
	for _, item := range items.Content {
		if version := valueOf(node, "apiVersion"); item.Kind == yaml.MappingNode && kind != "List" && kindOfObject(item) == "" && version != nil {
			item.Content = append(item.Content, textNode("apiVersion", item.Line), version,
				textNode("kind", item.Line), textNode(strings.TrimSuffix(kind, "List"), item.Line))
		}
	}
	return items.Content, true
}

// expand returns a copy with no aliases or merge keys. Unlike [parser.members], it lets
// a key repeat, as kubectl does; the one that counts comes last.
func (p *parser) expand(node *yaml.Node, depth int) *yaml.Node {
	node = follow(node)
	expanded := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	switch {
	case !p.budget.spend(node, depth):
	case node.Kind == yaml.MappingNode:
		overridden, rest := splitRepeats(node)
		for _, m := range append(overridden, p.members(rest, "", depth)...) {
			expanded.Content = append(expanded.Content, textNode(m.key, m.line), p.expand(m.value, depth+1))
		}
	default:
		for _, item := range node.Content {
			expanded.Content = append(expanded.Content, p.expand(item, depth+1))
		}
	}
	return expanded
}

// splitRepeats takes out of a mapping each pair whose key comes again.
func splitRepeats(mapping *yaml.Node) (overridden []member, rest *yaml.Node) {
	last := map[string]*yaml.Node{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		last[pair[0].Value] = pair[0]
	}
	rest = &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if key := pair[0]; key != last[key.Value] && key.Kind == yaml.ScalarNode && key.Tag != "!!merge" {
			overridden = append(overridden, member{key.Value, key.Line, pair[1]})
		} else {
			rest.Content = append(rest.Content, pair...)
		}
	}
	return overridden, rest
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return follow(mapping.Content[i+1])
		}
	}
	return nil
}

func withoutKey(mapping *yaml.Node, key string) *yaml.Node {
	rest := &yaml.Node{Kind: yaml.MappingNode, Line: mapping.Line}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value != key {
			rest.Content = append(rest.Content, pair...)
		}
	}
	return rest
}

func kindOfObject(node *yaml.Node) string {
	if kind := valueOf(node, "kind"); kind != nil {
		return kind.Value
	}
	return ""
}

func textNode(text string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: line}
}
