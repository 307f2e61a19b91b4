package manifest

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"berth.dev/berth/internal/spec"
)

// The step from YAML to JSON follows the API's descriptors, because YAML alone
// cannot tell that 1.10 is a version. A value of the wrong shape is passed on
// as it is, for [spec.ParseJSON] to refuse in the same words as the server.

// message converts the members of an object that descriptor describes.
func (p *parser) message(members []member, descriptor protoreflect.MessageDescriptor, path string, depth int) *structpb.Value {
	object := map[string]*structpb.Value{}
	for _, m := range members {
		switch field := spec.FieldNamed(descriptor, m.key); {
		case field != nil:
			at := fieldPath(path, field.JSONName())
			p.document.lines[at] = m.line
			object[m.key] = p.field(m.value, field, at, depth+1)
		case p.document.customResource && path == "spec" && m.key == "control":
			// The reconciler's own part of a custom resource.
		default:
			p.document.lines[fieldPath(path, m.key)] = m.line
			object[m.key] = structpb.NewNullValue()
		}
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: object})
}

// field converts all that a field holds: a list, a map or a single value.
func (p *parser) field(node *yaml.Node, field protoreflect.FieldDescriptor, path string, depth int) *structpb.Value {
	switch {
	case field.IsList() && node.Kind == yaml.SequenceNode:
		var list structpb.ListValue
		for i, item := range node.Content {
			at := indexPath(path, i)
			p.document.lines[at] = item.Line
			if list.Values = append(list.Values, p.single(follow(item), field, at, depth+1)); p.budget.exceeded {
				break
			}
		}
		return structpb.NewListValue(&list)
	case field.IsMap() && node.Kind == yaml.MappingNode:
		entries := map[string]*structpb.Value{}
		for _, m := range p.members(node, path, depth) {
			at := keyPath(path, m.key)
			p.document.lines[at] = m.line
			entries[m.key] = p.single(m.value, field.MapValue(), at, depth+1)
		}
		return structpb.NewStructValue(&structpb.Struct{Fields: entries})
	default:
		return p.single(node, field, path, depth)
	}
}

// single converts one value of a field's type.
func (p *parser) single(node *yaml.Node, field protoreflect.FieldDescriptor, path string, depth int) *structpb.Value {
	message := field.Message()
	switch {
	case node.Kind == yaml.MappingNode && message != nil && message.ParentFile().Package() != "google.protobuf":
		p.budget.spend(node, depth)
		return p.message(p.members(node, path, depth), message, path, depth)
	case node.Kind == yaml.ScalarNode && p.budget.spend(node, depth):
		return p.scalar(node, field.Kind(), field.JSONName(), path)
	default:
		return p.freeForm(node, field.JSONName(), path, depth)
	}
}

// freeForm converts a value that has no schema, such as a google.protobuf.Struct.
// key is the closest one above it.
func (p *parser) freeForm(node *yaml.Node, key, path string, depth int) *structpb.Value {
	switch {
	case !p.budget.spend(node, depth):
		return structpb.NewNullValue()
	case node.Kind == yaml.MappingNode:
		object := map[string]*structpb.Value{}
		for _, m := range p.members(node, path, depth) {
			object[m.key] = p.freeForm(m.value, m.key, path, depth+1)
		}
		return structpb.NewStructValue(&structpb.Struct{Fields: object})
	case node.Kind == yaml.SequenceNode:
		var list structpb.ListValue
		for _, item := range node.Content {
			list.Values = append(list.Values, p.freeForm(follow(item), key, path, depth+1))
		}
		return structpb.NewListValue(&list)
	case slices.Contains([]string{"value", "values", "command", "args"}, key): // Anywhere in a pod spec, these are text.
		return p.scalar(node, protoreflect.StringKind, key, path)
	default:
		return p.scalar(node, protoreflect.MessageKind, key, path)
	}
}
