// Package migration tells what a change of an app means for its spec.preDeploy. It is pure.
package migration

import (
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// Runs reports whether a deploy calls for a run of preDeploy. from is nil for a new app.
// The cluster skips the run if it has succeeded for that image before, and repeats one that has failed.
func Runs(from, to *pb.AppService) bool {
	otherBytes := to.GetPinnedDigest() != "" && to.GetPinnedDigest() != from.GetPinnedDigest() && to.GetPinnedDigest() != from.GetStatus().GetImageDigest()
	return to.GetSpec().GetPreDeploy() != nil && (otherBytes || !same(from.GetSpec(), to.GetSpec()))
}

// Crosses reports whether going back from one spec to an earlier one leaves a migration in place that the earlier did not have.
func Crosses(from, to *pb.AppServiceSpec) bool {
	return from.GetPreDeploy() != nil && !same(from, to)
}

func same(a, b *pb.AppServiceSpec) bool {
	return a.GetImage() == b.GetImage() && proto.Equal(a.GetPreDeploy(), b.GetPreDeploy())
}
