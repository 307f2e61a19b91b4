package filter

import (
	"errors"
	"fmt"
	"time"

	"go.einride.tech/aip/filtering"

	pb "berth.dev/berth/gen/berth/v1"
)

// Condition is a filter on the table of events. It works as [Filter.SQL] does.
type Condition func(bind func(string) string) string

// ParseEvents reads a filter on events. An empty one matches everything.
func ParseEvents(text string) (Condition, error) {
	join := func(word string) func(a, b Condition) Condition {
		return func(a, b Condition) Condition {
			return func(bind func(string) string) string { return "(" + a(bind) + word + b(bind) + ")" }
		}
	}
	return grammar[Condition]{
		examples:   `type = ROLLOUT_FAILED, actor:"alice" or time > "2026-01-31T00:00:00Z"`,
		everything: everything{}.SQL,
		and:        join(" and "), or: join(" or "),
		not: func(inner Condition) Condition {
			return func(bind func(string) string) string { return "(not " + inner(bind) + ")" }
		},
		compare: compareEvents,
	}.parse(text)
}

func compareEvents(field, operator, value string) (Condition, error) {
	test := func(before, value, after string) (Condition, error) {
		return func(bind func(string) string) string { return "(" + before + bind(value) + after + ")" }, nil
	}
	orders := operator != filtering.FunctionEquals && operator != filtering.FunctionHas
	switch {
	case field == "time":
		at, err := time.Parse(time.RFC3339, value)
		if at = at.UTC(); err != nil || !orders || at.Year() < 1 || at.Year() > 9999 {
			return nil, errors.New(`compare time by <, <=, > or >= with a quoted time such as "2026-01-31T00:00:00Z"`)
		}
		return test("create_time "+operator+" ", at.Format(time.RFC3339Nano), "::timestamptz")
	case field != "type" && field != "actor" && field != "resource":
		return nil, fmt.Errorf("%q is not a field; use type, actor, resource or time", field)
	case orders:
		return nil, errUnordered
	case field == "type" && pb.Event_Type_value[value] == 0:
		return nil, fmt.Errorf("%q is not a type of event, such as UPDATED, ROLLOUT_FAILED or DRIFT_REPAIRED", value)
	case field != "type" && operator == filtering.FunctionHas:
		value = "*" + value + "*"
	}
	return test(field+" like ", newPattern(value).like, "")
}
