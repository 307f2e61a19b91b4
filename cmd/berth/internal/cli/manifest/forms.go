package manifest

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/internal/spec"
)

// listKeys hold the items of a kubectl List, and of the API's list responses.
var listKeys = []string{"items", "appServices", "environments", "clusters"}

// unwrapList returns the items of an array, of a kubectl List or of the API's
// list response. Any other document is one resource.
func unwrapList(root *yaml.Node) []*yaml.Node {
	if root.Kind == yaml.SequenceNode {
		return root.Content
	}
	for pair := range slices.Chunk(root.Content, 2) {
		key, value := pair[0].Value, pair[1]
		if slices.Contains(listKeys, key) && value.Kind == yaml.SequenceNode && isListEnvelope(root, key) {
			return value.Content
		}
	}
	return []*yaml.Node{root}
}

// isListEnvelope reports whether nothing would be lost by reading only the list at key.
func isListEnvelope(root *yaml.Node, key string) bool {
	others := []string{"apiVersion", "kind", "metadata", "cursor", "nextPageToken"}
	lists := 0
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value == key {
			lists++
		} else if !slices.Contains(others, pair[0].Value) {
			return false
		}
	}
	return lists == 1
}

// resourceMembers settles a document's kind, and returns what it asks for in the API's form.
func (p *parser) resourceMembers(document *yaml.Node) []member {
	if document.Kind != yaml.MappingNode {
		p.failf(document.Line, "", `is not an app; write an object with "name" and "spec"`)
		return nil
	}
	members := p.members(document, "", 0)
	kind, ok := p.kindOf(members)
	if !ok {
		return nil
	}
	p.document.Kind, p.document.Resource = kind, kind.empty()
	if version, ok := find(members, "apiVersion"); ok && version.value.Value != apiVersion {
		p.failf(version.line, "apiVersion", "must be %s, not %q", apiVersion, spec.Clip(version.value.Value))
	}
	// Applied, it would wipe what the viewer could not see.
	if redacted, ok := find(members, "redacted"); ok && redacted.value.Value != "false" {
		p.failf(redacted.line, "redacted", "says that a viewer saved this app, without its variable values and file contents; export it as a deployer")
	}
	if has(members, "metadata") {
		return p.fromCustomResource(members)
	}
	return slices.DeleteFunc(members, func(m member) bool { return m.key == "kind" || m.key == "apiVersion" || p.isSetByServer(m) })
}

// isSetByServer counts the etag too: with it, a saved file would apply only
// until the next write.
func (p *parser) isSetByServer(m member) bool {
	field := spec.FieldNamed(p.document.Resource.ProtoReflect().Descriptor(), m.key)
	if field == nil {
		return false
	}
	behaviors, _ := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return m.key == "etag" || slices.Contains(behaviors, annotations.FieldBehavior_OUTPUT_ONLY)
}
