package mapping

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Encode fills a message from an object's inputs. It leaves out what is not yet known.
func Encode(object tftypes.Value, into proto.Message) diag.Diagnostics {
	var e encoder
	e.object(object, into.ProtoReflect(), path.Empty())
	return e.faults
}

type encoder struct{ faults diag.Diagnostics }

func (e *encoder) object(object tftypes.Value, into protoreflect.Message, at path.Path) {
	for _, field := range Inputs(into.Descriptor()) {
		name := string(field.Name())
		e.field(At(object, name), into, field, at.AtName(name))
	}
}

func (e *encoder) field(value tftypes.Value, into protoreflect.Message, field protoreflect.FieldDescriptor, at path.Path) {
	switch {
	case !isSet(value):
	case field.IsMap():
		for key, entry := range As[map[string]tftypes.Value](value) {
			if parsed, ok := e.single(entry, field, at.AtMapKey(key)); ok {
				into.Mutable(field).Map().Set(protoreflect.ValueOfString(key).MapKey(), parsed)
			}
		}
	case field.IsList():
		for i, item := range As[[]tftypes.Value](value) {
			e.item(item, into.Mutable(field).List(), field, at.AtListIndex(i))
		}
	case isBlock(field):
		e.object(value, into.Mutable(field).Message(), at)
	default:
		if parsed, ok := e.single(value, field, at); ok {
			into.Set(field, parsed)
		}
	}
}

func (e *encoder) item(item tftypes.Value, list protoreflect.List, field protoreflect.FieldDescriptor, at path.Path) {
	if item.IsNull() {
		e.fault(at, "must not be null; compact removes such items")
	} else if isBlock(field) {
		e.object(item, list.AppendMutable().Message(), at)
	} else if parsed, ok := e.single(item, field, at); ok {
		list.Append(parsed)
	}
}

func (e *encoder) single(value tftypes.Value, field protoreflect.FieldDescriptor, at path.Path) (_ protoreflect.Value, ok bool) {
	if !isSet(value) {
		return protoreflect.Value{}, false
	}
	parsed, err := formOf(field).parse(value)
	if err != nil {
		e.fault(at, err.Error())
	}
	return parsed, err == nil
}

func (e *encoder) fault(at path.Path, description string) {
	e.faults.AddAttributeError(at, "Invalid value", at.String()+" "+description+".")
}
