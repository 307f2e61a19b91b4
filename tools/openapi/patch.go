package main

import "strings"

const patchRules = "A JSON merge patch: objects merge, `null` removes, and a list is replaced whole."

// patchOf returns a reference to the merge patch of a named object, in which
// nothing is required and anything can be null.
func (f *finisher) patchOf(name string) *schema {
	if f.Components.Schemas[name+"Patch"] != nil {
		return ref(name + "Patch")
	}
	patch := typed("object", "Changes to `"+name+"`. A field that is left out stays as it is, and `null` removes one.")
	patch.Properties = map[string]*schema{}
	reference := f.define(name+"Patch", patch)
	for field, property := range f.Components.Schemas[name].Properties {
		if !property.ReadOnly {
			patch.Properties[field] = f.patchProperty(*property)
		}
	}
	return reference
}

func (f *finisher) patchProperty(s schema) *schema {
	if name := strings.TrimPrefix(s.Ref, schemaPrefix); name != "" && f.Components.Schemas[name].Properties != nil {
		s.Ref = f.patchOf(name).Ref
	}
	if s.Values != nil && s.Values.Type != nil {
		s.Values = orNull(*s.Values)
	}
	return orNull(s)
}

func orNull(s schema) *schema {
	if s.Ref == "" && s.Enum == nil {
		s.Type = append(append(types{}, s.Type...), "null")
		return &s
	}
	either := &schema{Description: s.Description, AnyOf: []*schema{&s, typed("null", "")}}
	s.Description = ""
	return either
}
