package apps

import (
	"context"
	"strings"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// checkSpelling refuses the name of a new app if it is probably a typing mistake for one that exists.
func checkSpelling(ctx context.Context, s *session.Session, name names.App) error {
	for app, err := range s.API.Apps(ctx, &pb.ListAppServicesRequest{Environment: name.Environment, PageSize: session.PageSize}) {
		if err != nil {
			return err
		}
		if id := view.ID(app); app.GetDeleteTime() == nil && isNearMiss(name.ID, id) {
			return exit.Usagef("%s does not exist; did you mean %q? To create it, add --create", view.ShortName(name.String()), id)
		}
	}
	return nil
}

// isNearMiss reports whether one slip of the finger turns an id into another.
// Families of apps differ in a digit or a short word on purpose, as pr-41 and
// pr-42 or web-us and web-uk do, so those are no near misses.
func isNearMiss(typed, id string) bool {
	start, end := 0, 0
	shorter := min(len(typed), len(id))
	for start < shorter && typed[start] == id[start] {
		start++
	}
	for end < shorter-start && typed[len(typed)-1-end] == id[len(id)-1-end] {
		end++
	}
	a, b := typed[start:len(typed)-end], id[start:len(id)-end]
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	if typed == id || !swapped && max(len(a), len(b)) > 1 || strings.ContainsAny(a+b, "0123456789") {
		return false
	}
	return swapped || a+b == "-" || max(len(wordAt(typed, start)), len(wordAt(id, start))) > 2
}

// wordAt returns the part of an id between the hyphens around an index.
func wordAt(id string, i int) string {
	word, _, _ := strings.Cut(id[strings.LastIndexByte(id[:i], '-')+1:], "-")
	return word
}
