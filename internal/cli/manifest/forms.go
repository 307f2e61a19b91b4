package manifest

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

var appDescriptor = new(pb.AppService).ProtoReflect().Descriptor()

// unwrapList returns the apps of an array, of a kubectl List or of the API's
// list response. Any other document is one app.
func unwrapList(root *yaml.Node) []*yaml.Node {
	if root.Kind == yaml.SequenceNode {
		return root.Content
	}
	for pair := range slices.Chunk(root.Content, 2) {
		key, value := pair[0].Value, pair[1]
		if (key == "items" || key == "appServices") && value.Kind == yaml.SequenceNode && isListEnvelope(root, key) {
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

// appMembers returns what a document asks for, in the API's form.
func (p *parser) appMembers(document *yaml.Node) []member {
	if document.Kind != yaml.MappingNode {
		p.failf(document.Line, "", `is not an app; write an object with "name" and "spec"`)
		return nil
	}
	members := p.members(document, "", 0)
	if slices.ContainsFunc(members, isResourceHeader) {
		return p.fromCustomResource(members)
	}
	return slices.DeleteFunc(members, isSetByServer)
}

// isSetByServer counts the etag too: with it, a saved file would apply only
// until the app's next write.
func isSetByServer(m member) bool {
	field := spec.FieldNamed(appDescriptor, m.key)
	if field == nil {
		return false
	}
	behaviors, _ := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return m.key == "etag" || slices.Contains(behaviors, annotations.FieldBehavior_OUTPUT_ONLY)
}
