package specgen

import (
	"errors"
	"slices"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// A draft is a tree of JSON. Messages and maps are told apart because a
// violation's path spells them differently.
type (
	object  map[string]any
	entries map[string]any
	list    []any
)

// message sets the required fields, and each other one with the chance density.
func (g *Generator) message(message protoreflect.MessageDescriptor, density float64) object {
	required, barred := g.chooseAlternatives(message)
	required = append(required, requiredFields(message)...)
	draft := object{}
	for _, field := range Fields(message) {
		name := string(field.Name())
		if slices.Contains(required, name) || !slices.Contains(barred, name) && g.chance(density) {
			draft[field.JSONName()] = g.field(field, density)
		}
	}
	return draft
}

// chooseAlternatives picks one from each group of fields that exclude each other.
func (g *Generator) chooseAlternatives(message protoreflect.MessageDescriptor) (required, barred []string) {
	rules, _ := proto.GetExtension(message.Options(), validate.E_Message).(*validate.MessageRules)
	for _, group := range rules.GetOneof() {
		chosen := pick(g, group.GetFields())
		barred = append(barred, slices.DeleteFunc(slices.Clone(group.GetFields()), func(name string) bool { return name == chosen })...)
		if group.GetRequired() {
			required = append(required, chosen)
		}
	}
	return required, barred
}

// requiredFields returns those that an empty message is blamed for.
func requiredFields(message protoreflect.MessageDescriptor) (names []string) {
	if broken, ok := errors.AsType[*protovalidate.ValidationError](protovalidate.Validate(dynamicpb.NewMessage(message))); ok {
		for _, violation := range broken.Violations {
			names = append(names, protovalidate.FieldPathString(violation.Proto.GetField()))
		}
	}
	return names
}

func (g *Generator) field(field protoreflect.FieldDescriptor, density float64) any {
	switch count := 1 + g.rand.IntN(3); {
	case field.IsMap():
		draft := entries{}
		for range count {
			draft[g.draw(g.poolFor(field, keys)).(string)] = g.draw(g.poolFor(field, values))
		}
		return draft
	case field.IsList():
		draft := make(list, count)
		for i := range draft {
			draft[i] = g.value(field, density)
		}
		return draft
	default:
		return g.value(field, density)
	}
}

func (g *Generator) value(field protoreflect.FieldDescriptor, density float64) any {
	switch {
	case HasFields(field):
		return g.message(field.Message(), density)
	case field.Kind() == protoreflect.BoolKind:
		return g.chance(0.5)
	default:
		return g.draw(g.poolFor(field, values))
	}
}

func (g *Generator) poolFor(field protoreflect.FieldDescriptor, pools map[string]pool) pool {
	for _, name := range []string{FieldName(field), field.JSONName()} {
		if found, ok := pools[name]; ok {
			return found
		}
	}
	g.tb.Fatalf("specgen has no values for %s; add some to pools.go", FieldName(field))
	return pool{}
}

func (g *Generator) draw(from pool) any {
	if len(from.odd) > 0 && g.chance(g.oddness) {
		return pick(g, from.odd)
	}
	return pick(g, from.good)
}

func (g *Generator) chance(p float64) bool { return g.rand.Float64() < p }

func pick[T any](g *Generator, from []T) T { return from[g.rand.IntN(len(from))] }
