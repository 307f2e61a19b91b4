package filter

import (
	"errors"
	"fmt"
	"time"

	"go.einride.tech/aip/filtering"

	pb "berth.dev/berth/gen/berth/v1"
)

// ParseEvents reads a filter on events. An empty one matches everything.
func ParseEvents(text string) (Filter, error) {
	return grammar{`type = ROLLOUT_FAILED, actor:"alice" or time > "2026-01-31T00:00:00Z"`, compareEvents}.parse(text)
}

func compareEvents(field, operator, value string) (none Filter, _ error) {
	orders := operator != filtering.FunctionEquals && operator != filtering.FunctionHas
	switch {
	case field == "time":
		at, err := time.Parse(time.RFC3339, value)
		if at = at.UTC(); err != nil || !orders || at.Year() < 1 || at.Year() > 9999 {
			return none, errors.New(`compare time by <, <=, > or >= with a quoted time such as "2026-01-31T00:00:00Z"`)
		}
		return leaf(nil, "create_time "+operator+" %s::timestamptz", at.Format(time.RFC3339Nano)), nil
	case field != "type" && field != "actor" && field != "resource":
		return none, fmt.Errorf("%q is not a field; use type, actor, resource or time", field)
	case orders:
		return none, errUnordered
	case field == "type" && pb.Event_Type_value[value] == 0:
		return none, fmt.Errorf("%q is not a type of event, such as UPDATED, ROLLOUT_FAILED or DRIFT_REPAIRED", value)
	case field != "type" && operator == filtering.FunctionHas:
		value = "*" + value + "*"
	}
	return leaf(nil, field+" like %s", newPattern(value).like), nil
}
