package manifest

import (
	"math"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"berth.dev/berth/internal/spec"
)

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)

// scalar converts a scalar for a field of the given kind. Text stays as it was
// typed, whatever else YAML would take it for.
func (p *parser) scalar(node *yaml.Node, kind protoreflect.Kind, key, path string) *structpb.Value {
	var truth bool
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		return structpb.NewNullValue()
	case !strings.HasPrefix(tag, "!!") || tag == "!!binary":
		p.failf(node.Line, path, "has the YAML tag %s, which Berth does not expand; if it is text, put it in quotes", spec.Clip(tag))
	case kind == protoreflect.StringKind:
	case (kind == protoreflect.BoolKind || tag == "!!bool") && node.Decode(&truth) == nil:
		return structpb.NewBoolValue(truth)
	case tag == "!!int" || tag == "!!float":
		return p.number(node, key, path)
	}
	return structpb.NewStringValue(node.Value)
}

func (p *parser) number(node *yaml.Node, key, path string) *structpb.Value {
	// 010 is eight to kubectl and ten to YAML 1.2. Only a file mode is surely octal.
	if leadingZero.MatchString(node.Value) && key != "mode" && key != "defaultMode" {
		p.failf(node.Line, path, "%s could be octal or decimal; drop the leading zero", spec.Clip(node.Value))
	}
	var number float64
	if err := node.Decode(&number); err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return structpb.NewStringValue(node.Value)
	}
	return structpb.NewNumberValue(number)
}
