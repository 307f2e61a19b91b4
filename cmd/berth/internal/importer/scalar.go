package importer

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/internal/spec"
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
func scalar(node *yaml.Node, schema reflect.Type) (any, error) {
	switch tag := node.ShortTag(); {
	case node.Kind != yaml.ScalarNode:
		return nil, errors.New("must be a single value; if it is text, put it in quotes")
	case !strings.HasPrefix(tag, "!!") || tag == "!!binary":
		return nil, fmt.Errorf("has the YAML tag %s, which Berth does not expand; if it is text, put it in quotes", spec.Clip(tag))
	case schema == quantityType:
		return quantity(strings.TrimSpace(node.Value))
	case schema.Kind() == reflect.String, schema == numberOrNameType && tag == "!!str":
		return node.Value, nil
	case schema.Kind() == reflect.Bool:
		var truth bool
		if node.Decode(&truth) != nil {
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

func integer(node *yaml.Node, wide bool) (any, error) {
	limit := float64(math.MaxInt32)
	if wide {
		limit = 1 << 53 // A podPatch holds numbers as floats.
	}
	var number float64
	switch err := node.Decode(&number); {
	case err != nil || number != math.Trunc(number):
		return nil, errors.New("must be a whole number, without quotes")
	case math.Abs(number) > limit:
		return nil, errors.New("is too large a number")
	}
	return int(number), nil
}
