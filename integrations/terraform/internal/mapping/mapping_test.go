package mapping_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/integrations/terraform/internal/mapping"
)

// A field of a type that has no form fails here, before it can stop the provider from starting.
func TestEveryInputOfEveryResourceSurvivesTheStateAndBack(t *testing.T) {
	for _, full := range []proto.Message{new(pb.AppService), new(pb.Cluster), new(pb.Environment), new(pb.Secret), new(pb.Token), new(pb.Webhook)} {
		fill(full.ProtoReflect())
		s := mapping.Schema(full.ProtoReflect().Descriptor())
		require.Empty(t, s.ValidateImplementation(t.Context()))

		state := mapping.Decode(full, tftypes.NewValue(s.Type().TerraformType(t.Context()), nil))
		back := full.ProtoReflect().New().Interface()
		require.Empty(t, mapping.Encode(state, back))
		require.True(t, proto.Equal(full, back), "%v\ncame back as\n%v", full, back)
	}
}

func TestASchemaHasTheAPIsWordsAndMarks(t *testing.T) {
	environment := mapping.Schema(new(pb.Environment).ProtoReflect().Descriptor())
	require.True(t, environment.Attributes["cluster"].IsRequired())
	require.NotContains(t, environment.Attributes, "create_time")
	require.Contains(t, environment.Blocks["policy"].(schema.SingleNestedBlock).Attributes["max_apps"].GetMarkdownDescription(), "The most apps")

	secret := mapping.Schema(new(pb.Secret).ProtoReflect().Descriptor())
	require.True(t, secret.Attributes["data"].IsWriteOnly())
	require.True(t, secret.Attributes["binary_data"].IsWriteOnly())
}

// fill gives every input a value.
func fill(message protoreflect.Message) {
	for _, field := range mapping.Inputs(message.Descriptor()) {
		switch {
		case field.IsMap():
			entries := message.Mutable(field).Map()
			entries.Set(protoreflect.ValueOfString("key").MapKey(), sample(field.MapValue(), entries.NewValue()))
		case field.IsList():
			list := message.Mutable(field).List()
			list.Append(sample(field, list.NewElement()))
		default:
			message.Set(field, sample(field, message.NewField(field)))
		}
	}
}

func sample(field protoreflect.FieldDescriptor, blank protoreflect.Value) protoreflect.Value {
	if field.Message() == nil {
		return map[protoreflect.Kind]protoreflect.Value{
			protoreflect.StringKind: protoreflect.ValueOfString("text"), protoreflect.BytesKind: protoreflect.ValueOfBytes([]byte{0xff}),
			protoreflect.BoolKind: protoreflect.ValueOfBool(true), protoreflect.EnumKind: protoreflect.ValueOfEnum(1),
			protoreflect.Int32Kind: protoreflect.ValueOfInt32(-7), protoreflect.DoubleKind: protoreflect.ValueOfFloat64(0.1),
		}[field.Kind()]
	}
	if known, ok := map[protoreflect.FullName]proto.Message{
		"google.protobuf.Value":     structpb.NewNumberValue(0.25),
		"google.protobuf.Struct":    &structpb.Struct{Fields: map[string]*structpb.Value{"a": structpb.NewNullValue()}},
		"google.protobuf.Duration":  &durationpb.Duration{Seconds: 90},
		"google.protobuf.Timestamp": &timestamppb.Timestamp{Seconds: 90},
	}[field.Message().FullName()]; ok {
		return protoreflect.ValueOfMessage(known.ProtoReflect())
	}
	fill(blank.Message())
	return blank
}
