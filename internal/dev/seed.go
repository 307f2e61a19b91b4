package dev

import (
	"context"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store"
)

const clusterID = "local"

// seed registers the cluster and its two environments, where they are missing.
func seed(ctx context.Context, db *store.Store) error {
	w := store.Write{Caller: "berth-dev"}
	if _, err := db.WriteCluster(ctx, w, clusterID, unlessPresent(new(pb.Cluster))); err != nil {
		return err
	}
	for id, policy := range map[string]*pb.Policy{
		"dev":  {AllowPodPatch: true},
		"prod": {MinReplicas: new(int32(2))},
	} {
		environment := &pb.Environment{Cluster: clusterID, Namespace: id, Policy: policy}
		if _, err := db.WriteEnvironment(ctx, w, id, unlessPresent(environment)); err != nil {
			return err
		}
	}
	return nil
}

func unlessPresent[T store.Resource](fresh T) store.Verb[T] {
	return func(stored T) (T, error) {
		if stored.GetName() != "" {
			return stored, nil
		}
		return fresh, nil
	}
}
