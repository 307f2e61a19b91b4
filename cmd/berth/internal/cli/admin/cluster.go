package admin

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

type clusters struct{ collection[*pb.Cluster] }

func clusterCommand(s *session.Session) *cobra.Command {
	c := clusters{collection[*pb.Cluster]{
		s: s, plural: "clusters",
		columns: []output.Column[*pb.Cluster]{
			{Title: "NAME", Cell: view.ID[*pb.Cluster]},
			{Title: "STATE", Cell: clusterState},
			{Title: "LAST SEEN", Cell: func(c *pb.Cluster) string { return view.Relative(c.GetStatus().GetLastSeenTime()) }},
			{Title: "KUBERNETES", Cell: func(c *pb.Cluster) string { return c.GetStatus().GetKubernetesVersion() }},
			{Title: "RECONCILER", Cell: func(c *pb.Cluster) string { return c.GetStatus().GetReconcilerVersion() }},
			{Title: "LABELS", Cell: view.Labels[*pb.Cluster]},
		},
		details: func(c *pb.Cluster) []output.Field {
			return []output.Field{
				output.Titled("Rebuilt", view.Relative(c.GetRebuildTime())),
				output.Titled("Orphans", c.GetStatus().GetOrphans()...),
			}
		},
		list: func(ctx context.Context, _ address) iter.Seq2[*pb.Cluster, error] { return s.API.Clusters(ctx, nil) },
		get: func(ctx context.Context, at address) (*pb.Cluster, error) {
			return s.API.GetCluster(ctx, &pb.GetClusterRequest{ClusterId: at.id})
		},
	}}
	return session.Group(&cobra.Command{Use: "cluster", Aliases: []string{"clusters"}, Short: "Manage clusters"},
		c.listCommand(), c.getCommand(), c.create(), c.update(), c.delete(), c.markRebuilt(), c.markGone())
}

func clusterState(cluster *pb.Cluster) string {
	switch {
	case cluster.GetGone():
		return "GONE"
	case cluster.GetStatus().GetConnected():
		return "CONNECTED"
	default:
		return "DISCONNECTED"
	}
}

func (c clusters) create() *cobra.Command {
	command := &cobra.Command{Use: "create ID", Short: "Register a cluster", Example: "  berth cluster create eu --label region=europe"}
	var labels session.Labels
	labels.AddFlags(command)
	return c.write(command, "created", func(ctx context.Context, at address, dryRun bool) (*pb.Cluster, error) {
		set, _, err := labels.Patch()
		if err != nil {
			return nil, err
		}
		return c.s.API.CreateCluster(ctx, &pb.CreateClusterRequest{ClusterId: at.id, Cluster: &pb.Cluster{Labels: set}, ValidateOnly: dryRun})
	})
}

func (c clusters) update() *cobra.Command {
	command := &cobra.Command{Use: "update ID", Short: "Change a cluster's labels"}
	var labels session.Labels
	labels.AddFlags(command)
	return c.write(command, "updated", func(ctx context.Context, at address, dryRun bool) (*pb.Cluster, error) {
		set, paths, err := labels.Patch()
		mask, empty := maskOf(paths)
		if err := cmp.Or(err, empty); err != nil {
			return nil, err
		}
		return c.s.API.UpdateCluster(ctx, &pb.UpdateClusterRequest{ClusterId: at.id, Cluster: &pb.Cluster{Labels: set}, UpdateMask: mask, ValidateOnly: dryRun})
	})
}

func (c clusters) delete() *cobra.Command {
	command := &cobra.Command{Use: "delete ID", Short: "Delete a cluster that has no environments"}
	allowMissing := addAllowMissingFlag(command)
	return c.write(command, "deleted", func(ctx context.Context, at address, dryRun bool) (*pb.Cluster, error) {
		return c.s.API.DeleteCluster(ctx, &pb.DeleteClusterRequest{ClusterId: at.id, AllowMissing: *allowMissing, ValidateOnly: dryRun})
	})
}

func (c clusters) markRebuilt() *cobra.Command {
	command := &cobra.Command{
		Use:   "mark-rebuilt ID",
		Short: "Let a new Kubernetes cluster take the old one's place",
		Long:  "Let a new Kubernetes cluster take the old one's place. Its reconciler is let in, and creates every app there.",
	}
	const question = "Shut out the present Kubernetes cluster of %s, and let another in?"
	return c.writeConfirmed(command, question, "marked rebuilt", func(ctx context.Context, at address, dryRun bool) (*pb.Cluster, error) {
		return c.s.API.MarkClusterRebuilt(ctx, &pb.MarkClusterRebuiltRequest{ClusterId: at.id, ValidateOnly: dryRun})
	})
}

func (c clusters) markGone() *cobra.Command {
	command := &cobra.Command{
		Use:   "mark-gone ID",
		Short: "Say that a Kubernetes cluster is gone for good",
		Long:  "Say that a Kubernetes cluster is gone for good. Deletes of its apps no longer wait for it, and no reconciler is let in until it is marked rebuilt.",
	}
	const question = "Shut out the reconciler of %s, and stop waiting for it to confirm deletes?"
	return c.writeConfirmed(command, question, "marked gone", func(ctx context.Context, at address, dryRun bool) (*pb.Cluster, error) {
		return c.s.API.MarkClusterGone(ctx, &pb.MarkClusterGoneRequest{ClusterId: at.id, ValidateOnly: dryRun})
	})
}

// writeConfirmed is write for a command that first asks a question about the cluster, unless it is given --yes.
func (c clusters) writeConfirmed(command *cobra.Command, question, done string, call func(context.Context, address, bool) (*pb.Cluster, error)) *cobra.Command {
	yes := command.Flags().BoolP("yes", "y", false, "do not ask")
	return c.write(command, done, func(ctx context.Context, at address, dryRun bool) (*pb.Cluster, error) {
		if !*yes && !dryRun {
			if err := c.s.Confirm(fmt.Sprintf(question, at.id)); err != nil {
				return nil, err
			}
		}
		return call(ctx, at, dryRun)
	})
}
