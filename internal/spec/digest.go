package spec

import (
	"crypto/sha256"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Digest returns a hash that is the same for equal messages, in every build of
// Berth. Protobuf promises that of neither its binary nor its JSON form, and
// digests are compared between servers during an upgrade.
func Digest(message proto.Message) []byte {
	m := message.ProtoReflect()
	sum := sha256.Sum256(appendMessage([]byte(m.Descriptor().FullName()), m))
	return sum[:]
}

func appendMessage(b []byte, message protoreflect.Message) []byte {
	var fields []protoreflect.FieldDescriptor
	for field := range message.Range {
		fields = append(fields, field)
	}
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return int(a.Number() - b.Number()) })

	b = protowire.AppendVarint(b, uint64(len(fields)))
	for _, field := range fields {
		b = protowire.AppendVarint(b, uint64(field.Number()))
		switch value := message.Get(field); {
		case field.IsList():
			b = protowire.AppendVarint(b, uint64(value.List().Len()))
			for i := range value.List().Len() {
				b = appendValue(b, value.List().Get(i))
			}
		case field.IsMap():
			b = appendMap(b, value.Map())
		default:
			b = appendValue(b, value)
		}
	}
	return b
}

func appendMap(b []byte, entries protoreflect.Map) []byte {
	byKey := make(map[string]protoreflect.Value, entries.Len())
	for key, value := range entries.Range {
		byKey[key.String()] = value
	}
	b = protowire.AppendVarint(b, uint64(len(byKey)))
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		b = appendValue(protowire.AppendString(b, key), byKey[key])
	}
	return b
}

func appendValue(b []byte, value protoreflect.Value) []byte {
	if message, ok := value.Interface().(protoreflect.Message); ok {
		return appendMessage(b, message)
	}
	return protowire.AppendString(b, value.String())
}
