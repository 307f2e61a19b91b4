package spec

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// CanonicalMask returns paths in one spelling and order, and spells out an
// empty mask, so that one patch is one request over either protocol.
func CanonicalMask(patch proto.Message, paths []string) ([]string, error) {
	targets, err := targetsOf(patch.ProtoReflect(), paths)
	if err != nil {
		return nil, err
	}
	// The name is never written. It is always there so that a mask of nothing
	// writable does not come out empty, which would mean something else.
	canonical := []string{"name"}
	for _, t := range targets {
		if !isWritable(t.fields[0]) {
			continue
		}
		var segments []string
		for _, field := range t.fields {
			segments = append(segments, string(field.Name()))
		}
		if t.key != nil {
			segments = append(segments, "`"+*t.key+"`")
		}
		canonical = append(canonical, strings.Join(segments, "."))
	}
	slices.Sort(canonical)
	return slices.Compact(canonical), nil
}

// target is a parsed mask path: a chain of fields, and a key if the last is a map.
type target struct {
	fields []protoreflect.FieldDescriptor
	key    *string
}

func targetsOf(patch protoreflect.Message, paths []string) ([]target, error) {
	if len(paths) == 0 {
		return populated(patch), nil
	}
	message := patch.Descriptor()
	var targets []target
	var v Violations
	for _, text := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if v.Full() {
			break
		}
		if text == "*" {
			for i := range message.Fields().Len() {
				targets = append(targets, target{fields: []protoreflect.FieldDescriptor{message.Fields().Get(i)}})
			}
			continue
		}
		parsed, err := parsePath(message, text)
		if err != nil {
			v.Addf("updateMask", "path %q: %v", Clip(text), err)
		}
		targets = append(targets, parsed)
	}
	return targets, v.Err()
}

func parsePath(message protoreflect.MessageDescriptor, text string) (target, error) {
	var t target
	for {
		name, rest, more := strings.Cut(text, ".")
		field := FieldNamed(message, name)
		if field == nil {
			return t, fmt.Errorf("%q is not a known field; %s", Clip(name), Suggest(message, name))
		}
		t.fields = append(t.fields, field)
		switch {
		case !more:
			return t, nil
		case field.IsMap():
			// Map values have no fields, so the rest is the key, dots and all.
			t.key = new(strings.Trim(rest, "`"))
			return t, nil
		case !isObject(field):
			return t, fmt.Errorf("%s can only be replaced as a whole", field.JSONName())
		}
		message, text = field.Message(), rest
	}
}

// populated returns a target for every leaf that message sets.
func populated(message protoreflect.Message) []target {
	var targets []target
	for field, value := range message.Range {
		head := []protoreflect.FieldDescriptor{field}
		switch {
		case field.IsMap():
			for key := range value.Map().Range {
				targets = append(targets, target{fields: head, key: new(key.String())})
			}
		case isObject(field):
			for _, inner := range populated(value.Message()) {
				targets = append(targets, target{fields: append(head[:1:1], inner.fields...), key: inner.key})
			}
		default:
			targets = append(targets, target{fields: head})
		}
	}
	return targets
}
