package cli

import (
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

// explain words a failed call for people and gives it its exit code. Other
// errors, and nil, pass through. Call it before wrapping an error.
func (s *session) explain(err error) error {
	failure, ok := status.FromError(err)
	if !ok || err == nil {
		return err
	}
	if isUnanswered(err) {
		return fmt.Errorf("cannot reach a Berth server at %s: %s\n"+
			"Check that it runs, and that --server or BERTH_SERVER names its gRPC port. Beyond loopback, a server without TLS needs --allow-plaintext",
			s.config.Server, failure.Message())
	}
	switch client.Reason(err) {
	case pb.Failure_UNAUTHENTICATED:
		return errors.New("the server wants a valid token; give one with --token or BERTH_TOKEN")
	case pb.Failure_INVALID_FIELD, pb.Failure_POLICY_VIOLATION, pb.Failure_TOO_LARGE:
		return usagef("%s", failure.Message())
	default:
		return errors.New(failure.Message())
	}
}

// isUnanswered reports whether a call failed with no word from a Berth server,
// whose own errors all have a reason.
func isUnanswered(err error) bool {
	code := status.Code(err)
	return (code == codes.Unavailable || code == codes.DeadlineExceeded) && client.Reason(err) == pb.Failure_REASON_UNSPECIFIED
}
