package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

func (s *Store) environments() registry[*pb.Environment] {
	return registry[*pb.Environment]{
		store: s, table: "environments", columns: "resource",
		scan: func(row pgx.Row) (environment *pb.Environment, err error) {
			err = row.Scan(decode(&environment))
			return environment, err
		},
		insert: func(environment *pb.Environment) statement {
			return statement{
				`insert into environments (id, etag, resource, cluster, namespace) select @id, @etag, @resource, @cluster, @namespace`,
				pgx.NamedArgs{"cluster": environment.GetCluster(), "namespace": environment.GetNamespace()},
			}
		},
		updated: announceRouting,
	}
}

// announceRouting puts the apps with routes in the feed when what serves them
// changes, since the feed is how their cluster hears of anything.
func announceRouting(ctx context.Context, tx querier, stored, next *pb.Environment) error {
	if proto.Equal(stored.GetRouting(), next.GetRouting()) {
		return nil
	}
	_, err := tx.Exec(ctx, `
		insert into outbox (cluster, environment, id, uid, gone, prior_labels, prior_image, prior_state)
		select $1, environment, id, uid, false, labels, image, state from app_services
		where (environment, id) in (select environment, id from routes where environment = $2)`,
		next.GetCluster(), names.ID(next.GetName()))
	return err
}

// GetEnvironment returns an environment.
func (s *Store) GetEnvironment(ctx context.Context, id string) (*pb.Environment, error) {
	return s.environments().get(ctx, id)
}

// ListEnvironments returns environments, ordered by id.
func (s *Store) ListEnvironments(ctx context.Context, request PageRequest) (Page[*pb.Environment], error) {
	return s.environments().list(ctx, request)
}

// WriteEnvironment applies a verb, which must leave cluster and namespace as they are.
func (s *Store) WriteEnvironment(ctx context.Context, w Write, id string, verb Verb[*pb.Environment]) (Result[*pb.Environment], error) {
	result, err := s.environments().write(ctx, w, id, verb)
	s.written.raise()
	switch violated(err) {
	case "environment_cluster":
		err = ErrUnknownCluster
	case "environment_namespace":
		err = fmt.Errorf("an environment with this cluster and namespace %w; choose another namespace", ErrAlreadyExists)
	case "app_environment":
		err = fmt.Errorf("%s %w; delete its apps and wait until they are gone", names.Environment(id), ErrHasChildren)
	}
	return result, err
}
