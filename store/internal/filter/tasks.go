package filter

import (
	"fmt"

	"go.einride.tech/aip/filtering"

	pb "berth.dev/berth/gen/berth/v1"
)

// ParseTasks reads a filter on tasks. An empty one matches everything.
func ParseTasks(text string) (Filter, error) {
	return grammar{`state = FAILED, kind = PRE_DEPLOY or job = "backup"`, compareTasks}.parse(text)
}

func compareTasks(field, operator, value string) (none Filter, _ error) {
	switch {
	case field != "state" && field != "kind" && field != "job":
		return none, fmt.Errorf("%q is not a field; use state, kind or job", field)
	case operator != filtering.FunctionEquals && operator != filtering.FunctionHas:
		return none, errUnordered
	case field == "state" && pb.Task_State_value[value] == 0:
		return none, fmt.Errorf("%q is not a state; use PENDING, RUNNING, SUCCEEDED, FAILED, CANCELLED or LOST", value)
	case field == "kind" && pb.Task_Kind_value[value] == 0:
		return none, fmt.Errorf("%q is not a kind; use REQUESTED, PRE_DEPLOY or SCHEDULED", value)
	case field == "job" && operator == filtering.FunctionHas:
		value = "*" + value + "*"
	}
	return leaf(nil, field+" like %s", newPattern(value).like), nil
}
