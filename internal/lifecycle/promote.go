package lifecycle

import (
	"errors"
	"fmt"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// ErrSourceNotReady says that an app's image cannot be promoted yet.
var ErrSourceNotReady = errors.New("only an image that has proved itself can be promoted")

// Promote returns the app with the image of a source. That must be ready, and not
// just because it has no pods. history is the source's.
func Promote(app, source *pb.AppService, history History) (*pb.AppService, error) {
	if state := source.GetStatus().GetState(); state != pb.AppServiceStatus_READY {
		return nil, fmt.Errorf("%w, and %s is %s; wait until it is READY", ErrSourceNotReady, source.GetName(), state)
	}
	proof, err := history.lastGood(source, func(r *Revision) bool { return r.GetSpec().GetImage() == source.GetSpec().GetImage() })
	if err == nil && proof == nil {
		err = fmt.Errorf("%w, and %s has run it on no pod; scale it up", ErrSourceNotReady, source.GetName())
	}
	return spec.Promote(app, source), err
}
