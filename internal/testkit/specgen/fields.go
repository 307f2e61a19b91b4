package specgen

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	pb "berth.dev/berth/gen/berth/v1"
)

// FieldName names a field by its message and its JSON spelling, as in Port.nodePort.
func FieldName(field protoreflect.FieldDescriptor) string {
	return string(field.ContainingMessage().Name()) + "." + field.JSONName()
}

// Fields returns the fields of one message.
func Fields(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	fields := make([]protoreflect.FieldDescriptor, message.Fields().Len())
	for i := range fields {
		fields[i] = message.Fields().Get(i)
	}
	return fields
}

// AllFields returns every field that a spec can hold, at any depth, once each.
func AllFields() []protoreflect.FieldDescriptor {
	all := Fields(new(pb.AppServiceSpec).ProtoReflect().Descriptor())
	for i := 0; i < len(all); i++ {
		if HasFields(all[i]) && !slices.Contains(all, all[i].Message().Fields().Get(0)) {
			all = append(all, Fields(all[i].Message())...)
		}
	}
	return all
}

// Visit calls visit for each field that is set in a message or below it, inner
// ones first. It may change or clear the field that it is given.
func Visit(message protoreflect.Message, visit func(holder protoreflect.Message, field protoreflect.FieldDescriptor)) {
	for _, field := range Fields(message.Descriptor()) {
		if !message.Has(field) {
			continue
		}
		switch value := message.Get(field); {
		case !HasFields(field):
		case field.IsList():
			for i := range value.List().Len() {
				Visit(value.List().Get(i).Message(), visit)
			}
		default:
			Visit(value.Message(), visit)
		}
		visit(message, field)
	}
}

// Unused names the fields that none of the specs sets.
func Unused(specs ...*pb.AppServiceSpec) (unused []string) {
	used := map[protoreflect.FieldDescriptor]bool{}
	for _, spec := range specs {
		Visit(spec.ProtoReflect(), func(_ protoreflect.Message, field protoreflect.FieldDescriptor) { used[field] = true })
	}
	for _, field := range AllFields() {
		if !used[field] {
			unused = append(unused, FieldName(field))
		}
	}
	return unused
}

// HasFields reports whether a field holds messages of Berth's own.
func HasFields(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && !field.IsMap() && field.Message().ParentFile().Package() != "google.protobuf"
}
