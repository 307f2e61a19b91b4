package dev

import (
	"context"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store"
)

const clusterID = "local"

// seed registers the cluster and its two environments, where they are missing.
func seed(ctx context.Context, db *store.Store) error {
	w := store.Write{Origin: store.Itself}
	if _, err := db.WriteCluster(ctx, w, clusterID, unlessPresent(new(pb.Cluster))); err != nil {
		return err
	}
	if _, err := db.WriteEnvironment(ctx, w, "dev", seedDev); err != nil {
		return err
	}
	prod := &pb.Environment{Cluster: clusterID, Namespace: "prod", Policy: &pb.Policy{MinReplicas: new(int32(2))}}
	_, err := db.WriteEnvironment(ctx, w, "prod", unlessPresent(prod))
	return err
}

// seedDev allows everything, unless the user has given dev a policy of their own.
func seedDev(stored *pb.Environment) (*pb.Environment, error) {
	next := proto.CloneOf(stored)
	if stored.GetName() == "" {
		next = &pb.Environment{Cluster: clusterID, Namespace: "dev"}
	} else if !hasEarlierSeed(stored) {
		return stored, nil
	}
	next.Policy = &pb.Policy{
		AllowPodPatch: true, AllowPrivileged: true, AllowAdopt: true,
		AllowedServiceAccounts: []string{"*"}, AllowedAnnotations: []string{"*"},
		Previews: &pb.PreviewPolicy{HostSuffix: "preview.localhost"},
	}
	return next, nil
}

// hasEarlierSeed reports whether dev's policy is from an earlier release. The
// first seeded none, which only the times tell from one that the user cleared.
func hasEarlierSeed(dev *pb.Environment) bool {
	if dev.GetPolicy() == nil {
		return proto.Equal(dev.GetCreateTime(), dev.GetUpdateTime())
	}
	return proto.Equal(dev.GetPolicy(), &pb.Policy{AllowPodPatch: true})
}

func unlessPresent[T store.Resource](fresh T) store.Verb[T] {
	return func(stored T) (T, error) {
		if stored.GetName() != "" {
			return stored, nil
		}
		return fresh, nil
	}
}
