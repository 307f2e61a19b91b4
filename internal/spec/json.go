package spec

import (
	"bytes"
	"regexp"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/structpb"
)

var strictJSON = protojson.UnmarshalOptions{RecursionLimit: 64}

// ParseJSON decodes a JSON object into message. A null counts as absent.
// Unknown fields and values of the wrong type come back as [Violations].
func ParseJSON(data []byte, message proto.Message) error {
	_, err := ParseMergePatch(data, message)
	return err
}

// ParseMergePatch decodes an RFC 7396 merge patch into message, and returns the
// mask paths with which [Merge] has the same effect.
func ParseMergePatch(data []byte, message proto.Message) (paths []string, err error) {
	if countJSONValues(data) > MaxValues {
		return nil, tooManyValues(MaxValues)
	}
	var document structpb.Value
	if err := strictJSON.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &document); err != nil {
		return nil, Invalid("body", "is not valid JSON: %s", syntaxProblem(err))
	}
	if document.GetStructValue() == nil {
		return nil, Invalid("body", "must be a JSON object")
	}
	var d decoder
	paths = d.object(document.GetStructValue(), message.ProtoReflect(), "")
	return paths, d.violations.Err()
}

func syntaxProblem(err error) string {
	if strings.Contains(err.Error(), "recursion") {
		return "it is nested too deeply"
	}
	return Clip(quotedInput.ReplaceAllString(strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:")), "$1"))
}

// quotedInput is where protojson repeats the text at fault, which may be a secret.
var quotedInput = regexp.MustCompile(`(?s)(invalid value|unexpected token) .*`)

// decoder fills a message from a JSON tree. Unlike protojson, it knows the path
// of each fault and goes on after the first.
type decoder struct {
	violations Violations
}

// object decodes one object and returns the mask paths that it mentions.
func (d *decoder) object(object *structpb.Struct, message protoreflect.Message, at Path) (paths []string) {
	for name, value := range object.GetFields() {
		field := FieldNamed(message.Descriptor(), name)
		switch {
		case d.violations.Full():
			return nil
		case field == nil:
			d.violations.Addf(at.Field(name), "is not a known field; %s", Suggest(message.Descriptor(), name))
		case name != field.JSONName() && object.GetFields()[field.JSONName()] != nil:
			d.violations.Addf(at.Field(field.JSONName()), "is also given as %s; keep one", name)
		case isNull(value):
			paths = append(paths, field.JSONName())
		default:
			paths = append(paths, d.field(value, message, field, at.Field(field.JSONName()))...)
		}
	}
	return paths
}

func (d *decoder) field(value *structpb.Value, message protoreflect.Message, field protoreflect.FieldDescriptor, at Path) (paths []string) {
	name := field.JSONName()
	switch {
	case field.IsList():
		d.list(value, message.Mutable(field).List(), field, at)
	case field.IsMap():
		for _, key := range d.entries(value, message.Mutable(field).Map(), field.MapValue(), at) {
			paths = append(paths, name+".`"+key+"`")
		}
		return paths
	case hasFields(field) && value.GetStructValue() != nil:
		for _, inner := range d.object(value.GetStructValue(), message.Mutable(field).Message(), at) {
			paths = append(paths, name+"."+inner)
		}
		return paths
	default:
		if decoded, ok := d.single(value, field, message.NewField(field), at); ok {
			message.Set(field, decoded)
		}
	}
	return []string{name}
}

func (d *decoder) list(value *structpb.Value, list protoreflect.List, field protoreflect.FieldDescriptor, at Path) {
	if value.GetListValue() == nil {
		d.violations.Addf(at, "must be a list")
	}
	for i, item := range value.GetListValue().GetValues() {
		if d.violations.Full() {
			return
		}
		if decoded, ok := d.single(item, field, list.NewElement(), at.Index(i)); ok {
			list.Append(decoded)
		}
	}
}

// entries decodes a map and returns its keys, those set to null included.
func (d *decoder) entries(value *structpb.Value, entries protoreflect.Map, field protoreflect.FieldDescriptor, at Path) (keys []string) {
	if value.GetStructValue() == nil {
		d.violations.Addf(at, "must be an object")
	}
	for key, item := range value.GetStructValue().GetFields() {
		// No valid key has these, and they would break out of a mask path.
		if strings.ContainsAny(key, ",`") {
			d.violations.Addf(at.Key(key), "must not have a comma or a backtick in its key")
			continue
		}
		keys = append(keys, key)
		if isNull(item) {
			continue
		}
		if decoded, ok := d.single(item, field, entries.NewValue(), at.Key(key)); ok {
			entries.Set(protoreflect.ValueOfString(key).MapKey(), decoded)
		}
	}
	return keys
}

// single decodes one value of a field's type. If that is a message, blank is filled.
func (d *decoder) single(value *structpb.Value, field protoreflect.FieldDescriptor, blank protoreflect.Value, at Path) (protoreflect.Value, bool) {
	switch kind := value.GetKind().(type) {
	case *structpb.Value_StructValue:
		if hasFields(field) {
			d.object(kind.StructValue, blank.Message(), at)
			return blank, true
		}
	case *structpb.Value_StringValue:
		if field.Kind() == protoreflect.StringKind {
			return protoreflect.ValueOfString(kind.StringValue), true
		}
	case *structpb.Value_NumberValue:
		if whole := int32(kind.NumberValue); field.Kind() == protoreflect.Int32Kind && float64(whole) == kind.NumberValue {
			return protoreflect.ValueOfInt32(whole), true
		}
	}
	if field.Message() == value.ProtoReflect().Descriptor() {
		return protoreflect.ValueOfMessage(value.ProtoReflect()), true
	}
	decoded, ok := decodeLeaf(value, field, blank)
	switch nested := value.GetStructValue() != nil || value.GetListValue() != nil; {
	case ok:
	case nested && field.Kind() == protoreflect.StringKind:
		d.violations.Addf(at, "must be a string, with nothing nested in it")
	default:
		d.violations.Addf(at, "must be %s", DescribeType(field))
	}
	return decoded, ok
}

// decodeLeaf leaves numbers, enums and well-known types to protojson.
func decodeLeaf(value *structpb.Value, field protoreflect.FieldDescriptor, blank protoreflect.Value) (protoreflect.Value, bool) {
	data, err := protojson.Marshal(value)
	if err != nil || field.Kind() == protoreflect.StringKind {
		return blank, false
	}
	if field.Message() != nil {
		return blank, strictJSON.Unmarshal(data, blank.Message().Interface()) == nil
	}
	if field.IsList() {
		data = []byte("[" + string(data) + "]")
	}
	holder := dynamicpb.NewMessage(field.ContainingMessage())
	if err := strictJSON.Unmarshal([]byte(`{"`+field.JSONName()+`":`+string(data)+`}`), holder); err != nil {
		return blank, false
	}
	if field.IsList() {
		return holder.Get(field).List().Get(0), true
	}
	return holder.Get(field), true
}

// DescribeType says what a field takes, to follow "must be".
func DescribeType(field protoreflect.FieldDescriptor) string {
	switch {
	case field.Kind() == protoreflect.StringKind:
		return "a string; put it in quotes"
	case field.Kind() == protoreflect.BoolKind:
		return "true or false"
	case field.Kind() == protoreflect.BytesKind:
		return "a string in base64"
	case field.Enum() != nil:
		return "a known " + string(field.Enum().Name())
	case field.Message() == nil:
		return "a whole number that fits in 32 bits"
	case field.Message().Name() == "Struct":
		return "an object that is not nested too deeply"
	case field.Message().Name() == "Duration":
		return `a duration such as "90s"`
	case field.Message().Name() == "Timestamp":
		return `a time such as "2030-01-02T15:04:05Z"`
	default:
		return "an object"
	}
}

func isNull(value *structpb.Value) bool {
	_, null := value.GetKind().(*structpb.Value_NullValue)
	return null
}
