package mapping

import (
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// As returns what a value holds, or the zero value if it is null, unknown or of another type.
func As[T any](value tftypes.Value) (held T) {
	_ = value.As(&held)
	return held
}

// At returns the attribute at a path such as spec.replicas. It is null if there is no such
// attribute, and null or unknown if something on the way is.
func At(object tftypes.Value, path string) tftypes.Value {
	for name := range strings.SplitSeq(path, ".") {
		if !object.IsKnown() {
			break
		}
		inner, ok := As[map[string]tftypes.Value](object)[name]
		if !ok {
			return tftypes.NewValue(tftypes.DynamicPseudoType, nil)
		}
		object = inner
	}
	return object
}

// With returns an object in which some attributes have other values.
func With(object tftypes.Value, changed map[string]tftypes.Value) tftypes.Value {
	attributes := map[string]tftypes.Value{}
	for name, kind := range object.Type().(tftypes.Object).AttributeTypes {
		attributes[name] = tftypes.NewValue(kind, nil)
	}
	maps.Copy(attributes, As[map[string]tftypes.Value](object))
	maps.Copy(attributes, changed)
	return tftypes.NewValue(object.Type(), attributes)
}

func isSet(value tftypes.Value) bool { return value.IsKnown() && !value.IsNull() }
