package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/filter"
)

// GetApp returns an app, even one that is DELETING.
func (s *Store) GetApp(ctx context.Context, name names.App) (*pb.AppService, error) {
	return s.Reader().App(ctx, name)
}

func loadApp(ctx context.Context, q querier, name names.App) (app *pb.AppService, err error) {
	err = q.QueryRow(ctx, `select resource from app_services where environment = $1 and id = $2`,
		name.Environment, name.ID).Scan(decode(&app))
	if errors.Is(err, pgx.ErrNoRows) {
		err = NotFound(name.String())
	}
	return app, err
}

// Scope narrows a list or a watch. An empty field matches everything.
type Scope struct {
	Cluster     string
	Environment string
	App         string
	// Visible is not asked about the present state of an environment that the scope names.
	Visible Visibility
}

// topic is a scope without its visibility, which can be compared.
type topic struct{ cluster, environment, app string }

func (s Scope) topic() topic { return topic{s.Cluster, s.Environment, s.App} }

// AppPage is one page of apps.
type AppPage struct {
	Page[*pb.AppService]
	// Environments has the environment of each item.
	Environments []*pb.Environment
	// Cursor precedes every change that any page of this list may have missed.
	Cursor string
}

// ListApps returns the apps in scope that match an AIP-160 filter, ordered by
// environment and id.
func (s *Store) ListApps(ctx context.Context, scope Scope, filterText string, request PageRequest) (AppPage, error) {
	match, err := parseFilter(filterText)
	if err != nil {
		return AppPage{}, err
	}
	list := fmt.Sprintf("apps %q %q", scope.topic(), filterText)
	at, err := s.listingAt(ctx, list, request.Token)
	if err != nil {
		return AppPage{}, err
	}
	rows, more, err := s.scanApps(ctx, scope, match, at.after, request.size())
	if err != nil {
		return AppPage{}, err
	}
	page := AppPage{Cursor: cursor{mark: at.mark}.String()}
	for _, row := range rows {
		page.Items, page.Environments, at.after = append(page.Items, row.app), append(page.Environments, row.environment), row.name
	}
	if more {
		page.NextToken = s.sealPageToken(list, at.String())
	}
	return page, nil
}

// listingAt returns how far a list has come. The head of the feed is read
// before the first page, so that no change falls between list and watch.
func (s *Store) listingAt(ctx context.Context, list, token string) (cursor, error) {
	if token == "" {
		head, err := s.feedHead(ctx)
		return cursor{mark: head, listing: true}, err
	}
	place, err := s.openPageToken(list, token)
	if err != nil {
		return cursor{}, err
	}
	return parseCursor(place)
}

// listedApp is an app with the environment that it runs in.
type listedApp struct {
	name        names.App
	app         *pb.AppService
	environment *pb.Environment
}

// scanApps reads the apps that follow a name, and says whether there are more.
func (s *Store) scanApps(ctx context.Context, scope Scope, match filter.Filter, after names.App, limit int) (apps []listedApp, more bool, err error) {
	args := pgx.NamedArgs{
		"after_environment": after.Environment, "after_id": after.ID, "limit": limit + 1,
		"cluster": scope.Cluster, "environment": scope.Environment, "id": scope.App,
	}
	where := `(a.environment, a.id) > (@after_environment, @after_id)`
	if scope.Environment != "" {
		// Postgres starts an index scan at a row comparison only if it stands alone.
		where = `a.environment = @environment and a.id > @after_id`
	}
	if scope.Cluster != "" {
		where += ` and e.cluster = @cluster`
	}
	if scope.App != "" {
		where += ` and a.id = @id`
	}
	if scope.Visible != nil && scope.Environment == "" {
		where += ` and a.environment = any (@visible)`
		if args["visible"], err = s.visibleEnvironments(ctx, scope.Visible); err != nil {
			return nil, false, err
		}
	}
	where += ` and ` + match.SQL(binder(args))

	err = bounded(ctx, func(ctx context.Context) error {
		// Not prepared: the best plan depends on the filter, and filters come in endless shapes.
		rows, _ := s.pool.Query(ctx, `
			select a.environment, a.id, a.resource, e.resource
			from app_services a join environments e on e.id = a.environment
			where `+where+` order by a.environment, a.id limit @limit`, pgx.QueryExecModeCacheDescribe, args)
		apps, more, err = collectPage(rows, limit, func(rows pgx.Rows) (row listedApp, err error) {
			err = rows.Scan(&row.name.Environment, &row.name.ID, decode(&row.app), decode(&row.environment))
			return row, err
		})
		return err
	})
	return apps, more, err
}

func parseFilter(text string) (filter.Filter, error) {
	parsed, err := filter.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadFilter, err)
	}
	return parsed, nil
}

func factsOf(app *pb.AppService) filter.Facts {
	labels := app.GetLabels()
	if labels == nil {
		labels = map[string]string{} // Stored as {}, not as NULL.
	}
	return filter.Facts{Labels: labels, Image: app.GetSpec().GetImage(), State: app.GetStatus().GetState().String()}
}
