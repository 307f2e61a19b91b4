package history

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const maxFields = 50

// bookkeeping is what moves with a write, or without one, and says nothing of what was asked.
var bookkeeping = []protoreflect.Name{
	"etag", "update_time", "status", "generation", "rollout_generation", "rollback", "promotion", "last_use_time",
	"lost_write", "trace_parent", "canary", "secrets",
}

// ChangedFields returns the paths at which two versions of a resource differ.
// A path holds names and keys, and never a value.
func ChangedFields(before, after proto.Message) []string {
	var d differ
	d.messages("", before.ProtoReflect(), after.ProtoReflect())
	return d.paths[:min(len(d.paths), maxFields)]
}

type differ struct{ paths []string }

func (d *differ) messages(prefix string, a, b protoreflect.Message) {
	fields := a.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if prefix == "" && slices.Contains(bookkeeping, field.Name()) {
			continue
		}
		if a.Has(field) != b.Has(field) || a.Has(field) && !a.Get(field).Equal(b.Get(field)) {
			d.field(prefix+field.JSONName(), field, a.Get(field), b.Get(field))
		}
	}
}

// field names the parts of a field that differ, or the field itself if it has none.
func (d *differ) field(path string, field protoreflect.FieldDescriptor, a, b protoreflect.Value) {
	known := len(d.paths)
	switch {
	case field.IsMap():
		d.entries(path, entriesOfMap(a.Map()), entriesOfMap(b.Map()))
	case field.Message() == nil || field.Message().ParentFile().Package() == "google.protobuf":
	case field.IsList():
		d.entries(path, entriesOfList(a.List()), entriesOfList(b.List()))
	default:
		d.messages(path+".", a.Message(), b.Message())
	}
	if len(d.paths) == known {
		d.paths = append(d.paths, path)
	}
}

// entries holds the members of a map or a list by their subscript.
type entries map[string]protoreflect.Value

func (d *differ) entries(path string, a, b entries) {
	all := maps.Clone(a)
	maps.Copy(all, b)
	for _, subscript := range slices.Sorted(maps.Keys(all)) {
		if a[subscript].Equal(b[subscript]) {
			continue
		}
		before, was := a[subscript].Interface().(protoreflect.Message)
		after, is := b[subscript].Interface().(protoreflect.Message)
		if was && is {
			d.messages(path+subscript+".", before, after)
		} else {
			d.paths = append(d.paths, path+subscript)
		}
	}
}

func entriesOfMap(m protoreflect.Map) entries {
	found := entries{}
	for key, value := range m.Range {
		found[fmt.Sprintf("[%.100q]", key.String())] = value
	}
	return found
}

// entriesOfList knows an entry by its name or path if it can, so that adding
// one variable does not read as a change of all that follow.
func entriesOfList(list protoreflect.List) entries {
	found := entries{}
	for i := range list.Len() {
		subscript := fmt.Sprintf("[%.100q]", keyOf(list.Get(i).Message()))
		if _, taken := found[subscript]; taken || subscript == `[""]` {
			subscript = fmt.Sprintf("[%d]", i)
		}
		found[subscript] = list.Get(i)
	}
	return found
}

func keyOf(entry protoreflect.Message) string {
	for _, name := range []protoreflect.Name{"name", "path"} {
		if field := entry.Descriptor().Fields().ByName(name); field != nil {
			return entry.Get(field).String()
		}
	}
	return ""
}
