package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

func (s *Store) clusters() registry[*pb.Cluster] {
	return registry[*pb.Cluster]{
		store: s, table: "clusters", collection: "clusters", saved: s.settleFate,
		columns: "resource, now(), last_seen_time, reconciler_version, kubernetes_version, orphans, kubernetes_uid",
		scan:    s.scanCluster,
		insert: func(*pb.Cluster) statement {
			return statement{`insert into clusters (id, etag, resource) select @id, @etag, @resource`, pgx.NamedArgs{}}
		},
	}
}

func (s *Store) scanCluster(row pgx.Row) (cluster *pb.Cluster, err error) {
	var now time.Time
	var lastSeen *time.Time
	status := &pb.ClusterStatus{Connected: new(false)}
	err = row.Scan(decode(&cluster), &now, &lastSeen, &status.ReconcilerVersion, &status.KubernetesVersion, &status.Orphans, &status.KubernetesUid)
	if err != nil {
		return nil, err
	}
	if lastSeen != nil {
		status.Connected, status.LastSeenTime = new(!cluster.GetGone() && now.Sub(*lastSeen) < s.config.Silence), timestamppb.New(*lastSeen)
	}
	cluster.Status = status
	return cluster, nil
}

// GetCluster returns a cluster.
func (s *Store) GetCluster(ctx context.Context, id string) (*pb.Cluster, error) {
	return s.clusters().get(ctx, id)
}

// ListClusters returns clusters, ordered by id.
func (s *Store) ListClusters(ctx context.Context, request PageRequest) (Page[*pb.Cluster], error) {
	return s.clusters().list(ctx, request, nil)
}

// WriteCluster applies a verb to a cluster.
func (s *Store) WriteCluster(ctx context.Context, w Write, id string, verb Verb[*pb.Cluster]) (Result[*pb.Cluster], error) {
	result, err := s.clusters().write(ctx, w, id, verb)
	s.written.raise()
	if violated(err) == "environment_cluster" {
		err = fmt.Errorf("%s %w; delete its environments first", names.Cluster(id), ErrHasChildren)
	}
	return result, err
}
