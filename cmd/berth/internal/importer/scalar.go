package importer

import (
	"errors"
	"math"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/internal/yamltree"
)

var (
	quantityType     = reflect.TypeFor[resource.Quantity]()
	numberOrNameType = reflect.TypeFor[intstr.IntOrString]()

	// hugeExponent would keep Kubernetes' parser of quantities busy for minutes.
	hugeExponent = regexp.MustCompile(`[eE][-+]?[0-9]{3}`)
)

func isScalar(schema reflect.Type) bool {
	kind := schema.Kind()
	return schema == quantityType || schema == numberOrNameType || kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice
}

// scalar returns a string, a bool or an int. Text stays as it was typed,
// whatever else YAML would take it for.
func scalar(node *yamltree.Node, schema reflect.Type) (any, error) {
	switch {
	case node.Kind != yaml.ScalarNode:
		return nil, errors.New("must be a single value; if it is text, put it in quotes")
	case node.CheckTag() != nil:
		return nil, node.CheckTag()
	case schema == quantityType:
		return quantity(strings.TrimSpace(node.Value))
	case schema.Kind() == reflect.String, schema == numberOrNameType && node.Tag == "!!str":
		return node.Value, nil
	case schema.Kind() == reflect.Bool:
		truth, ok := yamltree.Decode[bool](node)
		if !ok {
			return nil, errors.New("must be true or false, without quotes")
		}
		return truth, nil
	default:
		return integer(node, schema.Kind() == reflect.Int64)
	}
}

func quantity(text string) (any, error) {
	if len(text) < 64 && !hugeExponent.MatchString(text) {
		if _, err := resource.ParseQuantity(text); err == nil {
			return text, nil
		}
	}
	return nil, errors.New(`must be a quantity such as 2, "100m" or "64Mi"`)
}

func integer(node *yamltree.Node, wide bool) (any, error) {
	limit := float64(math.MaxInt32)
	if wide {
		limit = 1 << 53 // A podPatch holds numbers as floats.
	}
	number, ok := yamltree.Decode[float64](node)
	switch {
	case !ok || number != math.Trunc(number):
		return nil, errors.New("must be a whole number, without quotes")
	case math.Abs(number) > limit:
		return nil, errors.New("is too large a number")
	}
	return int(number), nil
}
