package lifecycle

import (
	"cmp"
	"errors"
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// ErrSourceNotReady says that an app's image cannot be promoted yet.
var ErrSourceNotReady = errors.New("only an image that has proved itself can be promoted")

// Promote returns the app with the bytes that a source has run, or that very app if it
// has them. The source must be ready, and not just because it has no pods. history is the source's.
func Promote(app, source *pb.AppService, history History) (*pb.AppService, error) {
	if state := source.GetStatus().GetState(); state != pb.AppServiceStatus_READY {
		return nil, fmt.Errorf("%w, and %s is %s; wait until it is READY", ErrSourceNotReady, source.GetName(), state)
	}
	switch present, err := history(source.GetGeneration()); {
	case err != nil:
		return nil, err
	case present != nil && present.FailedProbation:
		return nil, fmt.Errorf("%w, and %s crashed soon after it was ready; deploy a fix there, or restart it", ErrSourceNotReady, source.GetName())
	}
	image, running := source.GetSpec().GetImage(), runningDigest(source)
	proof, err := history.lastGood(source, func(r *Revision) bool {
		return r.GetSpec().GetImage() == image && (r.Rollout == source.GetRolloutGeneration() || !knownToDiffer(r.digest(), running))
	})
	if err != nil || proof == nil {
		return nil, cmp.Or(err, fmt.Errorf("%w, and %s has run it on no pod; scale it up", ErrSourceNotReady, source.GetName()))
	}
	pinned := pin(image, proof.digest())
	if image == app.GetSpec().GetImage() && !changesPin(app, pinned) {
		return app, nil
	}
	next := spec.WithImage(app, image)
	next.PinnedDigest = pinned
	next.Promotion = &pb.Promotion{Source: source.GetName(), SourceRevision: source.GetGeneration(), SourceUid: source.GetUid()}
	return next, nil
}
