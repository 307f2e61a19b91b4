package admin

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

type clusters struct {
	pb.UnimplementedClustersServer
	store *store.Store
}

func (s *clusters) CreateCluster(ctx context.Context, request *pb.CreateClusterRequest) (*pb.Cluster, error) {
	id, body := request.GetClusterId(), request.GetCluster()
	if err := rpc.CheckName(body, names.Cluster(id)); err != nil {
		return nil, err
	}
	blank := &pb.Cluster{Status: &pb.ClusterStatus{Connected: new(false)}}
	return s.write(ctx, request, id, "", rpc.Creating(blank, body))
}

func (s *clusters) GetCluster(ctx context.Context, request *pb.GetClusterRequest) (*pb.Cluster, error) {
	return s.store.GetCluster(ctx, request.GetClusterId())
}

func (s *clusters) ListClusters(ctx context.Context, request *pb.ListClustersRequest) (*pb.ListClustersResponse, error) {
	page, err := s.store.ListClusters(ctx, rpc.Page(request))
	return &pb.ListClustersResponse{Clusters: page.Items, NextPageToken: page.NextToken}, err
}

func (s *clusters) UpdateCluster(ctx context.Context, request *pb.UpdateClusterRequest) (_ *pb.Cluster, err error) {
	id, patch := request.GetClusterId(), request.GetCluster()
	if request.UpdateMask, err = rpc.CheckPatch(patch, names.Cluster(id), request.GetUpdateMask()); err != nil {
		return nil, err
	}
	return s.write(ctx, request, id, patch.GetEtag(), rpc.Existing(names.Cluster(id), rpc.Patching(patch, request.GetUpdateMask())))
}

func (s *clusters) MarkClusterRebuilt(ctx context.Context, request *pb.MarkClusterRebuiltRequest) (*pb.Cluster, error) {
	id := request.GetClusterId()
	return s.write(ctx, request, id, request.GetEtag(), rpc.Existing(names.Cluster(id), func(stored *pb.Cluster) (*pb.Cluster, error) {
		next := proto.CloneOf(stored)
		next.RebuildTime, next.Gone = timestamppb.Now(), false
		next.Status.KubernetesUid, next.Status.Orphans = "", nil
		return next, nil
	}))
}

func (s *clusters) MarkClusterGone(ctx context.Context, request *pb.MarkClusterGoneRequest) (*pb.Cluster, error) {
	id := request.GetClusterId()
	return s.write(ctx, request, id, request.GetEtag(), rpc.Existing(names.Cluster(id), func(stored *pb.Cluster) (*pb.Cluster, error) {
		next := proto.CloneOf(stored)
		next.Gone, next.Status.Connected, next.Status.Orphans = true, new(false), nil
		return next, nil
	}))
}

func (s *clusters) DeleteCluster(ctx context.Context, request *pb.DeleteClusterRequest) (*pb.Cluster, error) {
	id := request.GetClusterId()
	return s.write(ctx, request, id, request.GetEtag(), rpc.Existing(names.Cluster(id), rpc.Removing[*pb.Cluster]))
}

func (s *clusters) write(ctx context.Context, request rpc.WriteRequest, id, etag string, verb store.Verb[*pb.Cluster]) (*pb.Cluster, error) {
	return rpc.Commit(ctx, request, etag, func(w store.Write) (store.Result[*pb.Cluster], error) {
		return s.store.WriteCluster(ctx, w, id, verb)
	})
}
