package cli

import (
	"context"
	"fmt"
	"maps"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

// writeMode says whether a write is meant or only tried.
type writeMode bool

const (
	commit       writeMode = false
	validateOnly writeMode = true
)

// change is what a write did to an app. before is nil if there was none.
type change struct{ before, after *pb.AppService }

func (c change) String() string {
	return fmt.Sprintf("%s %s, generation %d", shortName(c.after), c.verb(), c.after.GetGeneration())
}

func (c change) verb() string {
	switch {
	case c.before == nil:
		return "created"
	case c.before.GetGeneration() == c.after.GetGeneration() &&
		maps.Equal(c.before.GetLabels(), c.after.GetLabels()) &&
		maps.Equal(c.before.GetAnnotations(), c.after.GetAnnotations()):
		return "unchanged"
	default:
		return "updated"
	}
}

// put applies an intent and tells what that changed.
//
// Apply's answer does not say what it replaced. So the write is made to depend
// on the app that was read just before, and starts over if another got between.
func (s *session) put(ctx context.Context, intent intent, mode writeMode) (change, error) {
	var pause client.Backoff
	for {
		before, err := s.api.GetAppService(ctx, getRequest(intent.name))
		if err != nil && client.Reason(err) != pb.Failure_NOT_FOUND {
			return change{}, err
		}
		after, err := s.replace(ctx, before, intent, mode)
		if client.Reason(err) != pb.Failure_ETAG_MISMATCH || !pause.Wait(ctx, err) {
			return change{before, after}, err
		}
	}
}

// replace applies an intent only if the app is still as before, which is nil for no app.
func (s *session) replace(ctx context.Context, before *pb.AppService, intent intent, mode writeMode) (*pb.AppService, error) {
	app := proto.CloneOf(intent.document.App)
	app.Etag = before.GetEtag()
	if before == nil {
		ctx = metadata.AppendToOutgoingContext(ctx, "if-none-match", "*")
	}
	return s.api.ApplyAppService(ctx, &pb.ApplyAppServiceRequest{
		Environment:  intent.name.Environment,
		AppServiceId: intent.name.ID,
		AppService:   app,
		ValidateOnly: mode == validateOnly,
	})
}
