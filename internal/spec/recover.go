package spec

import (
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// ErrStoreBehind is wrapped by the error for a write that would build on an outdated app.
var ErrStoreBehind = errors.New("runs a write that the database has lost")

// checkCurrent refuses an app that builds on one which the cluster knows better.
func checkCurrent(next *pb.AppService) error {
	if next.GetLostWrite() == nil {
		return nil
	}
	return fmt.Errorf("%s %w, so this change would undo that one; apply the whole spec that should run, or ask an admin to run berth recover",
		next.GetName(), ErrStoreBehind)
}

// Recover returns the app that results from taking over what a cluster runs.
// stored is nil if the database lacks the app.
func Recover(stored, running *pb.AppService) (*pb.AppService, error) {
	next := &pb.AppService{Uid: running.GetUid()}
	if stored != nil {
		next = proto.CloneOf(stored)
	}
	next.Labels, next.Annotations, next.Spec = running.GetLabels(), running.GetAnnotations(), running.GetSpec()
	next.Paused, next.RestartTime, next.PinnedDigest = running.GetPaused(), running.GetRestartTime(), running.GetPinnedDigest()
	next.Secrets = running.GetSecrets()
	next.Canary = running.GetCanary()
	next.LostWrite, next.Rollback, next.Promotion = nil, nil, nil
	// The cluster's number, which callers have seen, unless that has been used again since.
	next.Generation = max(min(running.GetGeneration(), math.MaxInt32/2), stored.GetGeneration()+1)
	next.RolloutGeneration = next.GetGeneration()
	if err := Validate(next); err != nil {
		return nil, err
	}
	// It is not checked as a change of stored, since the cluster has made that change already.
	return next, checkSize(next)
}

// SameRouting reports whether two routings have routes served by the same thing.
func SameRouting(a, b *pb.Routing) bool {
	return a.GetIngressClass() == b.GetIngressClass() && proto.Equal(a.GetGateway(), b.GetGateway())
}
