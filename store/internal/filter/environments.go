package filter

import (
	"fmt"
	"strings"

	"go.einride.tech/aip/filtering"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec/preview"
)

// ParseEnvironments reads a filter on environments, and returns it as a test. An empty one matches everything.
func ParseEnvironments(text string) (func(*pb.Environment) bool, error) {
	parsed, err := grammar{`labels.team = "shop", id:"pr-" or source = "staging"`, compareEnvironments}.parse(text)
	return func(environment *pb.Environment) bool {
		return parsed.Match(Facts{ID: names.ID(environment.GetName()), Labels: environment.GetLabels()})
	}, err
}

func compareEnvironments(field, operator, value string) (none Filter, _ error) {
	switch {
	case field == "source":
		if operator == filtering.FunctionHas {
			value = "*" + value + "*"
		}
		return compareApps("labels."+preview.SourceLabel, operator, value)
	case field == "id" || field == "labels" && operator == filtering.FunctionHas || strings.HasPrefix(field, "labels."):
		return compareApps(field, operator, value)
	default:
		return none, fmt.Errorf("%q is not a field; use labels.KEY, id or source", field)
	}
}
