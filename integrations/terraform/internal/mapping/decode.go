package mapping

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Decode returns an object whose inputs are those of a message. Wherever prior means
// the same, its spelling stays: "24h" is not replaced by "86400s", nor false by null.
// That is what makes the plan after an apply empty.
func Decode(from proto.Message, prior tftypes.Value) tftypes.Value {
	return decodeObject(from.ProtoReflect(), prior)
}

func decodeObject(from protoreflect.Message, prior tftypes.Value) tftypes.Value {
	prior = With(prior, nil)
	inputs := map[string]tftypes.Value{}
	for _, field := range Inputs(from.Descriptor()) {
		inputs[string(field.Name())] = decodeField(from, field, At(prior, string(field.Name())))
	}
	return With(prior, inputs)
}

func decodeField(from protoreflect.Message, field protoreflect.FieldDescriptor, prior tftypes.Value) tftypes.Value {
	switch {
	case isBlock(field) && field.IsList():
		return decodeBlocks(from.Get(field).List(), prior)
	case isBlock(field) && from.Has(field):
		return decodeObject(from.Get(field).Message(), prior)
	case isBlock(field):
		return tftypes.NewValue(prior.Type(), nil)
	case means(prior, from, field):
		return prior
	default:
		return Value(from, field)
	}
}

func decodeBlocks(from protoreflect.List, prior tftypes.Value) tftypes.Value {
	earlier, blocks := As[[]tftypes.Value](prior), []tftypes.Value{}
	for i := range from.Len() {
		block := tftypes.NewValue(prior.Type().(tftypes.List).ElementType, nil)
		if i < len(earlier) {
			block = earlier[i]
		}
		blocks = append(blocks, decodeObject(from.Get(i).Message(), block))
	}
	return tftypes.NewValue(prior.Type(), blocks)
}

// means reports whether a value would give a field what it has in a message.
func means(value tftypes.Value, message protoreflect.Message, field protoreflect.FieldDescriptor) bool {
	var e encoder
	meant := message.New()
	e.field(value, meant, field, path.Empty())
	return value.IsFullyKnown() && !e.faults.HasError() && meant.Has(field) == message.Has(field) && meant.Get(field).Equal(message.Get(field))
}

// Value returns a field that is no block. It is null if the field is unset.
func Value(from protoreflect.Message, field protoreflect.FieldDescriptor) tftypes.Value {
	kind, format := Attribute(field, Mode{}).GetType().TerraformType(context.Background()), formOf(field).format
	switch value := from.Get(field); {
	case !from.Has(field):
		return tftypes.NewValue(kind, nil)
	case field.IsMap():
		entries := map[string]tftypes.Value{}
		for key, entry := range value.Map().Range {
			entries[key.String()] = format(entry)
		}
		return tftypes.NewValue(kind, entries)
	case field.IsList():
		var items []tftypes.Value
		for i := range value.List().Len() {
			items = append(items, format(value.List().Get(i)))
		}
		return tftypes.NewValue(kind, items)
	default:
		return format(value)
	}
}
