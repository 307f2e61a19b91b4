package manifest

import (
	"math"
	"regexp"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)

// scalar converts a scalar for a field of the given kind. Text stays as it was
// typed, whatever else YAML would take it for.
func (p *parser) scalar(node *yamltree.Node, kind protoreflect.Kind, key, path string) *structpb.Value {
	switch tag, err := node.Tag, node.CheckTag(); {
	case node.IsNull():
		return structpb.NewNullValue()
	case err != nil:
		p.failf(node.Line, path, "%s", err)
	case kind == protoreflect.StringKind:
	case kind == protoreflect.BoolKind || tag == "!!bool":
		if truth, ok := yamltree.Decode[bool](node); ok {
			return structpb.NewBoolValue(truth)
		}
	case tag == "!!int" || tag == "!!float":
		return p.number(node, key, path)
	}
	return structpb.NewStringValue(node.Value)
}

func (p *parser) number(node *yamltree.Node, key, path string) *structpb.Value {
	// 010 is eight to kubectl and ten to YAML 1.2. Only a file mode is surely octal.
	if leadingZero.MatchString(node.Value) && key != "mode" && key != "defaultMode" {
		p.failf(node.Line, path, "%s could be octal or decimal; drop the leading zero", spec.Clip(node.Value))
	}
	number, ok := yamltree.Decode[float64](node)
	if !ok || math.IsInf(number, 0) || math.IsNaN(number) {
		return structpb.NewStringValue(node.Value)
	}
	return structpb.NewNumberValue(number)
}
