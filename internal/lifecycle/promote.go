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

// Proof is an image that has run well in a source app. Releases store it as JSON.
type Proof struct {
	Image string `json:"image"`
	// Digest is empty if the source's nodes reported none.
	Digest   string `json:"digest,omitempty"`
	Source   string `json:"source"`
	UID      string `json:"uid"`
	Revision int32  `json:"revision"`
}

// Prove returns the bytes that one of a source's revisions ran, whatever has become of the source
// since. For revision 0 the source must be ready now, and not just because it has no pods. history is the source's.
func Prove(source *pb.AppService, revision int32, history History) (*Proof, error) {
	find := func() (*Revision, error) { return presentProof(source, history) }
	if revision != 0 {
		find = func() (*Revision, error) { return pastProof(source, revision, history) }
	}
	good, err := find()
	if err != nil {
		return nil, err
	}
	return &Proof{
		Image: good.GetSpec().GetImage(), Digest: good.digest(),
		Source: source.GetName(), UID: source.GetUid(), Revision: cmp.Or(revision, source.GetGeneration()),
	}, nil
}

func presentProof(source *pb.AppService, history History) (*Revision, error) {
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
	return proof, nil
}

// pastProof also takes an earlier revision of the same rollout, which ran the same pods.
func pastProof(source *pb.AppService, number int32, history History) (*Revision, error) {
	named, err := history(number)
	if err != nil || named == nil || named.GetRevision() != number {
		return nil, cmp.Or(err, spec.Invalid("sourceRevision", "is not among the kept revisions of %s; berth history lists them", source.GetName()))
	}
	for r := named; err == nil && r != nil && r.Rollout == named.Rollout && !r.FailedProbation; r, err = history(r.GetRevision() - 1) {
		if r.GetGood() {
			return r, nil
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("%w, and revision %d of %s was never ready with pods, or crashed soon after; choose a good one",
		ErrSourceNotReady, number, source.GetName()))
}

// ApplyTo returns an app with the proven bytes, or that very app if it has them.
func (p *Proof) ApplyTo(app *pb.AppService) *pb.AppService {
	pinned := pin(p.Image, p.Digest)
	if p.Image == app.GetSpec().GetImage() && !changesPin(app, pinned) {
		return app
	}
	next := spec.WithImage(app, p.Image)
	next.PinnedDigest = pinned
	next.Promotion = &pb.Promotion{Source: p.Source, SourceRevision: p.Revision, SourceUid: p.UID}
	return next
}
