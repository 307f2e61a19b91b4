// Package mapping derives Terraform schemas from the API's descriptors, and carries
// values between the two. It knows no resource, so a new field of the API needs no code here.
package mapping

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"berth.dev/berth/gen/openapi"
)

// Mode says who gives an attribute its value, and who may see it.
type Mode struct{ Required, Optional, Computed, Sensitive, WriteOnly bool }

// Inputs returns the fields of a message that a configuration can set.
func Inputs(message protoreflect.MessageDescriptor) (inputs []protoreflect.FieldDescriptor) {
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		if field.Name() != "etag" && !has(field, annotations.FieldBehavior_OUTPUT_ONLY) && !has(field, annotations.FieldBehavior_IDENTIFIER) {
			inputs = append(inputs, field)
		}
	}
	return inputs
}

// IsImmutable reports whether a field keeps the value that its resource was created with.
func IsImmutable(field protoreflect.FieldDescriptor) bool {
	return has(field, annotations.FieldBehavior_IMMUTABLE)
}

// IsWriteOnly reports whether a field holds secrets, which no plan or state may.
func IsWriteOnly(field protoreflect.FieldDescriptor) bool {
	options, _ := field.Options().(*descriptorpb.FieldOptions)
	return options.GetDebugRedact()
}

// Schema returns the schema of a resource's inputs.
func Schema(resource protoreflect.MessageDescriptor) schema.Schema {
	object := objectOf(resource, documentation()[resource.Name()].Required)
	return schema.Schema{MarkdownDescription: documentation()[resource.Name()].Description, Attributes: object.Attributes, Blocks: object.Blocks}
}

// objectOf makes blocks of the messages within a message. Nested attributes would be
// shorter to write, but Terraform drops a misspelt name in one without a word.
//
// Nothing inside a block is required, because the framework would ask for it even where the block is left out.
func objectOf(message protoreflect.MessageDescriptor, required []string) schema.NestedBlockObject {
	object := schema.NestedBlockObject{Attributes: map[string]schema.Attribute{}, Blocks: map[string]schema.Block{}}
	for _, field := range Inputs(message) {
		name, needed := string(field.Name()), slices.Contains(required, field.JSONName())
		switch {
		case !isBlock(field):
			object.Attributes[name] = Attribute(field, Mode{Required: needed, Optional: !needed, Sensitive: IsWriteOnly(field), WriteOnly: IsWriteOnly(field)})
		case field.IsList():
			object.Blocks[name] = schema.ListNestedBlock{MarkdownDescription: describe(field), NestedObject: objectOf(field.Message(), nil)}
		default:
			inner := objectOf(field.Message(), nil)
			object.Blocks[name] = schema.SingleNestedBlock{MarkdownDescription: describe(field), Attributes: inner.Attributes, Blocks: inner.Blocks}
		}
	}
	return object
}

// Attribute returns the schema of a field that is no block.
func Attribute(field protoreflect.FieldDescriptor, m Mode) schema.Attribute {
	text, element := describe(field), formOf(field).kind
	switch {
	case field.IsMap():
		return schema.MapAttribute{ElementType: element, MarkdownDescription: text, Required: m.Required, Optional: m.Optional, Computed: m.Computed, Sensitive: m.Sensitive, WriteOnly: m.WriteOnly}
	case field.IsList():
		return schema.ListAttribute{ElementType: element, MarkdownDescription: text, Required: m.Required, Optional: m.Optional, Computed: m.Computed, Sensitive: m.Sensitive, WriteOnly: m.WriteOnly}
	case element == attr.Type(types.BoolType):
		return schema.BoolAttribute{MarkdownDescription: text, Required: m.Required, Optional: m.Optional, Computed: m.Computed, Sensitive: m.Sensitive, WriteOnly: m.WriteOnly}
	case element == attr.Type(types.NumberType):
		return schema.NumberAttribute{MarkdownDescription: text, Required: m.Required, Optional: m.Optional, Computed: m.Computed, Sensitive: m.Sensitive, WriteOnly: m.WriteOnly}
	default:
		return schema.StringAttribute{MarkdownDescription: text, Required: m.Required, Optional: m.Optional, Computed: m.Computed, Sensitive: m.Sensitive, WriteOnly: m.WriteOnly}
	}
}

// isBlock reports whether a field holds messages of Berth's own, as opposed to those that are written as text.
func isBlock(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && !field.IsMap() && field.Message().ParentFile().Package() != "google.protobuf"
}

func has(field protoreflect.FieldDescriptor, behavior annotations.FieldBehavior) bool {
	behaviors, _ := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return slices.Contains(behaviors, behavior)
}

func describe(field protoreflect.FieldDescriptor) string {
	return documentation()[field.ContainingMessage().Name()].Properties[field.JSONName()].Description
}

type documented struct {
	Description string
	Required    []string
	Properties  map[string]struct{ Description string }
}

// documentation comes from the OpenAPI description, since compiled descriptors have no comments.
var documentation = sync.OnceValue(func() map[protoreflect.Name]documented {
	var document struct {
		Components struct {
			Schemas map[protoreflect.Name]documented
		}
	}
	if err := json.Unmarshal(openapi.Document, &document); err != nil {
		panic(err)
	}
	return document.Components.Schemas
})
