package manifest

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

// The step from YAML to JSON follows the API's descriptors, because YAML alone
// cannot tell that 1.10 is a version. A value of the wrong shape is passed on
// as it is, for [spec.ParseJSON] to refuse in the same words as the server.

// message converts the fields of an object that descriptor describes.
func (p *parser) message(fields []*yamltree.Node, descriptor protoreflect.MessageDescriptor, path string) *structpb.Value {
	object := map[string]*structpb.Value{}
	for _, m := range fields {
		switch field := spec.FieldNamed(descriptor, m.Key); {
		case field != nil:
			at := yamltree.FieldPath(path, field.JSONName())
			if !m.IsNull() {
				p.document.lines[at] = m.Line
			}
			object[m.Key] = p.field(m, field, at)
		case p.document.customResource && path == "spec" && m.Key == "control":
			// The reconciler's own part of a custom resource.
		default:
			p.document.lines[yamltree.FieldPath(path, m.Key)] = m.Line
			object[m.Key] = structpb.NewNullValue()
		}
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: object})
}

// field converts all that a field holds: a list, a map or a single value.
func (p *parser) field(node *yamltree.Node, field protoreflect.FieldDescriptor, path string) *structpb.Value {
	switch {
	case field.IsList() && node.Kind == yaml.SequenceNode:
		var list structpb.ListValue
		for i, item := range node.Children {
			at := yamltree.IndexPath(path, i)
			p.document.lines[at] = item.Line
			list.Values = append(list.Values, p.single(item, field, at))
		}
		return structpb.NewListValue(&list)
	case field.IsMap() && node.Kind == yaml.MappingNode:
		entries := map[string]*structpb.Value{}
		for _, m := range node.Children {
			at := yamltree.KeyPath(path, m.Key)
			p.document.lines[at] = m.Line
			entries[m.Key] = p.single(m, field.MapValue(), at)
		}
		return structpb.NewStructValue(&structpb.Struct{Fields: entries})
	default:
		return p.single(node, field, path)
	}
}

// single converts one value of a field's type.
func (p *parser) single(node *yamltree.Node, field protoreflect.FieldDescriptor, path string) *structpb.Value {
	message := field.Message()
	if field.FullName() == "berth.v1.Change.patch" {
		message = AppService.empty().ProtoReflect().Descriptor() // It is a Struct only so that it can hold nulls.
	}
	switch {
	case node.Kind == yaml.MappingNode && message != nil && message.ParentFile().Package() != "google.protobuf":
		return p.message(node.Children, message, path)
	case node.Kind == yaml.ScalarNode:
		return p.scalar(node, field.Kind(), field.JSONName(), path)
	default:
		return p.freeForm(node, field.JSONName(), path)
	}
}

// freeForm converts a value that has no schema, such as a google.protobuf.Struct.
// key is the closest one above it.
func (p *parser) freeForm(node *yamltree.Node, key, path string) *structpb.Value {
	switch {
	case node.Kind == yaml.MappingNode:
		object := map[string]*structpb.Value{}
		for _, m := range node.Children {
			object[m.Key] = p.freeForm(m, m.Key, path)
		}
		return structpb.NewStructValue(&structpb.Struct{Fields: object})
	case node.Kind == yaml.SequenceNode:
		var list structpb.ListValue
		for _, item := range node.Children {
			list.Values = append(list.Values, p.freeForm(item, key, path))
		}
		return structpb.NewListValue(&list)
	case slices.Contains([]string{"value", "values", "command", "args"}, key): // Anywhere in a pod spec, these are text.
		return p.scalar(node, protoreflect.StringKind, key, path)
	default:
		return p.scalar(node, protoreflect.MessageKind, key, path)
	}
}
