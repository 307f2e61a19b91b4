package filter

import (
	"fmt"
	"strings"

	"go.einride.tech/aip/filtering"

	pb "berth.dev/berth/gen/berth/v1"
)

// Parse reads a filter on apps. An empty one matches everything.
func Parse(text string) (Filter, error) {
	return grammar[Filter]{
		examples:   `labels.team = "shop", state != READY or image:"nginx"`,
		everything: everything{},
		and:        func(a, b Filter) Filter { return and{a, b} },
		or:         func(a, b Filter) Filter { return or{a, b} },
		not:        func(inner Filter) Filter { return not{inner} },
		compare:    compareApps,
	}.parse(text)
}

func compareApps(field, operator, value string) (Filter, error) {
	has := operator == filtering.FunctionHas
	key, isLabel := strings.CutPrefix(field, "labels.")
	switch {
	case !has && operator != filtering.FunctionEquals:
		return nil, errUnordered
	case isLabel:
		return labelIs{key, newPattern(value)}, nil
	case field == "labels" && has:
		return labelIs{value, newPattern("*")}, nil
	case field == "image", field == "spec.image":
		if has {
			value = "*" + value + "*"
		}
		return imageIs{newPattern(value)}, nil
	case field == "state", field == "status.state":
		if pb.AppServiceStatus_State_value[value] == 0 {
			return nil, fmt.Errorf("%q is not a state; use PENDING, PROGRESSING, READY, DEGRADED, FAILED, DELETING or UNKNOWN", value)
		}
		return stateIs(value), nil
	default:
		return nil, fmt.Errorf("%q is not a field; use labels.KEY, state or image", field)
	}
}
