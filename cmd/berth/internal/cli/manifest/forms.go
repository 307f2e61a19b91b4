package manifest

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

// listKeys hold the items of a kubectl List, and of the API's list responses.
var listKeys = []string{"items", "appServices", "environments", "clusters"}

// envelopeKeys may stand beside one of listKeys.
var envelopeKeys = []string{"apiVersion", "kind", "metadata", "cursor", "nextPageToken"}

// unwrapList returns the items of an array, of a kubectl List or of the API's
// list response. Any other document is one resource.
func unwrapList(root *yamltree.Node) []*yamltree.Node {
	if root.Kind == yaml.SequenceNode {
		return root.Children
	}
	// Nothing may be lost by reading only the list.
	rest := slices.DeleteFunc(slices.Clone(root.Children), func(field *yamltree.Node) bool { return slices.Contains(envelopeKeys, field.Key) })
	if len(rest) == 1 && slices.Contains(listKeys, rest[0].Key) && rest[0].Kind == yaml.SequenceNode && rest[0].Earlier == nil {
		return rest[0].Children
	}
	return []*yamltree.Node{root}
}

// resourceFields settles a document's kind, and returns what it asks for in the API's form.
func (p *parser) resourceFields(document *yamltree.Node) []*yamltree.Node {
	if document.Kind != yaml.MappingNode {
		p.failf(document.Line, "", `is not an app; write an object with "name" and "spec"`)
		return nil
	}
	kind, ok := p.kindOf(document)
	if !ok {
		return nil
	}
	p.document.Kind, p.document.Resource = kind, kind.empty()
	if version := document.Field("apiVersion"); version != nil && version.Value != apiVersion {
		p.failf(version.Line, "apiVersion", "must be %s, not %q", apiVersion, spec.Clip(version.Value))
	}
	// Applied, it would wipe what the viewer could not see.
	if redacted := document.Field("redacted"); redacted != nil && redacted.Value != "false" {
		p.failf(redacted.Line, "redacted", "says that a viewer saved this app, without its variable values and file contents; export it as a deployer")
	}
	if etag := document.Field("etag"); etag != nil {
		p.document.Etag, p.document.lines["etag"] = etag.Text(), etag.Line
	}
	if document.Field("metadata") != nil {
		return p.fromCustomResource(document)
	}
	return slices.DeleteFunc(slices.Clone(document.Children), func(m *yamltree.Node) bool { return m.Key == "kind" || m.Key == "apiVersion" || p.isSetByServer(m) })
}

func (p *parser) isSetByServer(m *yamltree.Node) bool {
	field := spec.FieldNamed(p.document.Resource.ProtoReflect().Descriptor(), m.Key)
	if field == nil {
		return false
	}
	behaviors, _ := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return m.Key == "etag" || slices.Contains(behaviors, annotations.FieldBehavior_OUTPUT_ONLY)
}
