package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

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
	}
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
