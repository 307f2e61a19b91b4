package main

import (
	"log"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

func (f *finisher) finishSchemas() {
	drafts := f.Components.Schemas
	f.Components.Schemas = map[string]*schema{}
	for name, s := range drafts {
		switch d := find[protoreflect.Descriptor](f.api, strings.TrimPrefix(name, protoPackage)).(type) {
		case protoreflect.MessageDescriptor:
			f.finishMessage(s, d)
		case protoreflect.EnumDescriptor:
			s = enumSchema(d)
		}
		f.define(schemaName(name), s)
	}
}

// define adds a named schema, and returns a reference to it.
func (f *finisher) define(name string, s *schema) *schema {
	if f.Components.Schemas[name] != nil {
		log.Fatalf("two schemas would be called %s", name)
	}
	f.Components.Schemas[name] = s
	return ref(name)
}

// schemaName turns berth.v1.Event.Type into EventType.
func schemaName[Name ~string](name Name) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(name), protoPackage), ".", "")
}

func (f *finisher) finishMessage(s *schema, message protoreflect.MessageDescriptor) {
	s.Description, s.Required = commentOn(message), nil
	for name, property := range s.Properties {
		finishField(property, message.Fields().ByJSONName(name))
	}
	for _, name := range f.required(message) {
		// A request's body lacks the fields that are in its path.
		if s.Properties[name] != nil {
			s.Required = append(s.Required, name)
		}
	}
}

func finishField(s *schema, field protoreflect.FieldDescriptor) {
	s.Description = commentOn(field)
	rules, _ := proto.GetExtension(field.Options(), validate.E_Field).(*validate.FieldRules)
	s.Enum = rules.GetString().GetIn()
	switch {
	case field.IsMap():
		finishValue(s.Values, field.MapValue())
	case field.IsList():
		finishValue(s.Items, field)
	default:
		finishValue(s, field)
	}
}

// finishValue finishes the schema of one value of a field's type.
func finishValue(s *schema, field protoreflect.FieldDescriptor) {
	switch message := field.Message(); {
	case field.Enum() != nil:
		s.Ref, s.AllOf = ref(schemaName(field.Enum().FullName())).Ref, nil
	case message == nil:
	case strings.HasPrefix(string(message.FullName()), protoPackage):
		s.Ref, s.AllOf = ref(schemaName(message.FullName())).Ref, nil
	case message.FullName() == "google.protobuf.Value":
		// Berth uses it only for Kubernetes' quantities, ports and percentages.
		s.Type = types{"number", "string"}
	case message.FullName() == "google.protobuf.Struct":
		s.Values = &schema{}
	}
}

func enumSchema(enum protoreflect.EnumDescriptor) *schema {
	s := typed("string", commentOn(enum))
	for i := range enum.Values().Len() {
		// JSON leaves the zero value out.
		if value := enum.Values().Get(i); value.Number() != 0 {
			s.Enum = append(s.Enum, string(value.Name()))
			s.EnumDescriptions = append(s.EnumDescriptions, commentOn(value))
		}
	}
	return s
}
