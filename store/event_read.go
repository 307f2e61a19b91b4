package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/filter"
)

// EventScope narrows the history.
type EventScope struct {
	// Environment and App are ids. An empty one matches everything.
	Environment, App string
	Visible          Visibility
	// Current leaves out the events of an earlier environment with the same id.
	Current bool
	// Administration includes the events of clusters and tokens, which are in no environment.
	Administration bool
}

// ListEvents returns the events in scope that match an AIP-160 filter, newest first.
func (s *Store) ListEvents(ctx context.Context, scope EventScope, filterText string, request PageRequest) (Page[*pb.Event], error) {
	condition, err := filter.ParseEvents(filterText)
	if err != nil {
		return Page[*pb.Event]{}, fmt.Errorf("%w: %w", ErrBadFilter, err)
	}
	args := pgx.NamedArgs{"environment": scope.Environment, "resource": names.App{Environment: scope.Environment, ID: scope.App}.String()}
	where := condition(binder(args))
	switch {
	case scope.App != "":
		where += ` and resource = @resource`
	case scope.Environment != "":
		where += ` and environment = @environment`
	case scope.Visible != nil:
		where += ` and environment = any (@visible)`
		if args["visible"], err = s.visibleEnvironments(ctx, scope.Visible); err != nil {
			return Page[*pb.Event]{}, err
		}
	case !scope.Administration:
		where += ` and environment <> ''`
	}
	if scope.Current {
		where += ` and not exists (
			select from events born
			where born.resource = 'environments/' || events.environment and born.type = 'CREATED' and born.position > events.position offset 0)`
	}
	list := fmt.Sprintf("events %q %q %q", scope.Environment, scope.App, filterText)
	return newestFirst(ctx, s, list, request,
		statement{`select position, event from events where position < @before and ` + where + ` order by position desc limit @limit`, args},
		func(row pgx.Row) (position int64, event *pb.Event, err error) {
			err = row.Scan(&position, decode(&event))
			return position, event, err
		})
}
