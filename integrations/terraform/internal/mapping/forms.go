package mapping

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// form is how a configuration writes one value of a field. No error of parse repeats the value, which may be a secret.
type form struct {
	kind   attr.Type
	parse  func(tftypes.Value) (protoreflect.Value, error)
	format func(protoreflect.Value) tftypes.Value
}

func formOf(field protoreflect.FieldDescriptor) form {
	if field.IsMap() {
		field = field.MapValue()
	}
	switch field.Kind() {
	case protoreflect.StringKind:
		return textForm(func(text string) (protoreflect.Value, error) { return protoreflect.ValueOfString(text), nil }, protoreflect.Value.String)
	case protoreflect.BytesKind:
		return textForm(parseBytes, func(v protoreflect.Value) string { return base64.StdEncoding.EncodeToString(v.Bytes()) })
	case protoreflect.BoolKind:
		return boolForm
	case protoreflect.Int32Kind:
		return numberForm(parseInt32, func(v protoreflect.Value) float64 { return float64(v.Int()) })
	case protoreflect.DoubleKind:
		return numberForm(func(n float64) (protoreflect.Value, error) { return protoreflect.ValueOfFloat64(n), nil }, protoreflect.Value.Float)
	case protoreflect.EnumKind:
		return enumForm(field.Enum().Values())
	case protoreflect.MessageKind:
		if known, ok := wellKnown[field.Message().FullName()]; ok {
			return known
		}
	}
	panic(fmt.Sprintf("the type of %s has no form in Terraform yet", field.FullName()))
}

var wellKnown = map[protoreflect.FullName]form{
	"google.protobuf.Value":     messageForm(parseNumberOrText, formatNumberOrText),
	"google.protobuf.Struct":    messageForm(parseObject, formatObject),
	"google.protobuf.Duration":  messageForm(parseDuration, func(d *durationpb.Duration) string { return formatNumber(d.AsDuration().Seconds()) + "s" }),
	"google.protobuf.Timestamp": messageForm(parseTime, func(t *timestamppb.Timestamp) string { return t.AsTime().Format(time.RFC3339) }),
}

var boolForm = form{
	kind: types.BoolType,
	parse: func(v tftypes.Value) (protoreflect.Value, error) {
		return protoreflect.ValueOfBool(As[bool](v)), nil
	},
	format: func(v protoreflect.Value) tftypes.Value { return tftypes.NewValue(tftypes.Bool, v.Bool()) },
}

func textForm(parse func(string) (protoreflect.Value, error), format func(protoreflect.Value) string) form {
	return form{
		kind:   types.StringType,
		parse:  func(v tftypes.Value) (protoreflect.Value, error) { return parse(As[string](v)) },
		format: func(v protoreflect.Value) tftypes.Value { return tftypes.NewValue(tftypes.String, format(v)) },
	}
}

func numberForm(parse func(float64) (protoreflect.Value, error), format func(protoreflect.Value) float64) form {
	return form{
		kind: types.NumberType,
		parse: func(v tftypes.Value) (protoreflect.Value, error) {
			exact := As[big.Float](v)
			number, _ := exact.Float64()
			return parse(number)
		},
		format: func(v protoreflect.Value) tftypes.Value {
			// Terraform reads decimals at this precision, and would take 0.1 from a float64 for another number.
			exact, _, _ := big.ParseFloat(formatNumber(format(v)), 10, 512, big.ToNearestEven)
			return tftypes.NewValue(tftypes.Number, exact)
		},
	}
}

func messageForm[M proto.Message](parse func(string) (M, error), format func(M) string) form {
	return textForm(func(text string) (protoreflect.Value, error) {
		message, err := parse(text)
		return protoreflect.ValueOfMessage(message.ProtoReflect()), err
	}, func(v protoreflect.Value) string { return format(v.Message().Interface().(M)) })
}

func enumForm(values protoreflect.EnumValueDescriptors) form {
	return textForm(func(name string) (protoreflect.Value, error) {
		if value := values.ByName(protoreflect.Name(name)); value != nil {
			return protoreflect.ValueOfEnum(value.Number()), nil
		}
		var known []protoreflect.Name
		for i := 1; i < values.Len(); i++ {
			known = append(known, values.Get(i).Name())
		}
		return protoreflect.Value{}, fmt.Errorf("must be one of %v", known)
	}, func(v protoreflect.Value) string {
		if value := values.ByNumber(v.Enum()); value != nil {
			return string(value.Name())
		}
		return v.String() // The server is newer than this provider.
	})
}

func parseInt32(number float64) (protoreflect.Value, error) {
	if number != math.Trunc(number) || number < math.MinInt32 || number > math.MaxInt32 {
		return protoreflect.Value{}, errors.New("must be a whole number that fits in 32 bits")
	}
	return protoreflect.ValueOfInt32(int32(number)), nil
}

func parseBytes(text string) (protoreflect.Value, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return protoreflect.Value{}, errors.New("must be in base64; use filebase64 or base64encode")
	}
	return protoreflect.ValueOfBytes(data), nil
}

// parseNumberOrText reads a port, a quantity or a percentage. Terraform has turned a number into text by now.
func parseNumberOrText(text string) (*structpb.Value, error) {
	if number, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) && formatNumber(number) == text {
		return structpb.NewNumberValue(number), nil
	}
	return structpb.NewStringValue(text), nil
}

func formatNumberOrText(value *structpb.Value) string {
	if number, ok := value.GetKind().(*structpb.Value_NumberValue); ok {
		return formatNumber(number.NumberValue)
	}
	return value.GetStringValue()
}

func formatNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func parseObject(text string) (*structpb.Struct, error) {
	object := new(structpb.Struct)
	if object.UnmarshalJSON([]byte(text)) != nil {
		return nil, errors.New("must be a JSON object; use jsonencode")
	}
	return object, nil
}

// formatObject writes what jsonencode does, so that an import leaves nothing to change.
func formatObject(object *structpb.Struct) string {
	text, _ := json.Marshal(object.AsMap()) // AsMap returns only what JSON can hold.
	return string(text)
}

func parseDuration(text string) (*durationpb.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		return nil, errors.New(`must be a duration such as "90s" or "720h"`)
	}
	return durationpb.New(duration), nil
}

func parseTime(text string) (*timestamppb.Timestamp, error) {
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, errors.New(`must be a time such as "2030-01-02T15:04:05Z"`)
	}
	return timestamppb.New(moment), nil
}
