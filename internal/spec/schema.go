package spec

import (
	"fmt"
	"slices"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// FieldNamed finds a field by its lowerCamelCase or its snake_case name.
func FieldNamed(message protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	if field := message.Fields().ByJSONName(name); field != nil {
		return field
	}
	return message.Fields().ByName(protoreflect.Name(name))
}

// Suggest completes a complaint about an unknown name: it offers the closest
// field of message, or else lists them all.
func Suggest(message protoreflect.MessageDescriptor, name string) string {
	var fields []protoreflect.FieldDescriptor
	for i := range message.Fields().Len() {
		if field := message.Fields().Get(i); !hasBehavior(field, annotations.FieldBehavior_OUTPUT_ONLY) {
			fields = append(fields, field)
		}
	}
	advice := SuggestAmong(fields, name)
	if FieldNamed(message, "podPatch") != nil && !strings.HasSuffix(advice, "?") {
		// The spec has too many fields to list, and most unknown ones come from a Deployment.
		return "a Deployment's strategy goes in rollout, and whatever else a pod has in podPatch"
	}
	return advice
}

// SuggestAmong is [Suggest] for some fields of a message.
func SuggestAmong(fields []protoreflect.FieldDescriptor, name string) string {
	if len(fields) == 0 {
		return "remove it"
	}
	known := make([]string, len(fields))
	for i, field := range fields {
		known[i] = field.JSONName()
	}
	name = strings.ToLower(Clip(name))
	distance := func(candidate string) int { return editDistance(name, strings.ToLower(candidate)) }
	closest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(closest) <= max(2, len(name)/4) {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return "use one of " + strings.Join(known, ", ")
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// hasFields reports whether values of a field are objects of Berth's own, as
// opposed to scalars or well-known types with a JSON form of their own.
func hasFields(field protoreflect.FieldDescriptor) bool {
	message := field.Message()
	return message != nil && !field.IsMap() && message.ParentFile().Package() != "google.protobuf"
}

// isObject reports whether a field holds exactly one such object.
func isObject(field protoreflect.FieldDescriptor) bool { return hasFields(field) && !field.IsList() }

// isWritable reports whether a request can change a field of a resource.
func isWritable(field protoreflect.FieldDescriptor) bool {
	return field.Name() != "etag" &&
		!hasBehavior(field, annotations.FieldBehavior_OUTPUT_ONLY) &&
		!hasBehavior(field, annotations.FieldBehavior_IDENTIFIER)
}

func hasBehavior(field protoreflect.FieldDescriptor, behavior annotations.FieldBehavior) bool {
	behaviors, _ := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return slices.Contains(behaviors, behavior)
}

// isPartial reports whether a field holds a patch, which no rule applies to.
func isPartial(field protoreflect.FieldDescriptor) bool {
	rules, _ := proto.GetExtension(field.Options(), validate.E_Field).(*validate.FieldRules)
	return rules.GetIgnore() == validate.Ignore_IGNORE_ALWAYS
}

// alternatives returns the fields that may not be set together with field.
func alternatives(field protoreflect.FieldDescriptor) []protoreflect.FieldDescriptor {
	message := field.ContainingMessage()
	rules, _ := proto.GetExtension(message.Options(), validate.E_Message).(*validate.MessageRules)
	var others []protoreflect.FieldDescriptor
	for _, group := range rules.GetOneof() {
		if !slices.Contains(group.GetFields(), string(field.Name())) {
			continue
		}
		for _, name := range group.GetFields() {
			if other := FieldNamed(message, name); other != field {
				others = append(others, other)
			}
		}
	}
	return others
}
