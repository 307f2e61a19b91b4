package client

import (
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/status"

	pb "berth.dev/berth/gen/berth/v1"
)

// Reason returns why a call failed. It is REASON_UNSPECIFIED for an error that
// is not the server's, or whose reason is newer than this package.
func Reason(err error) pb.Failure_Reason {
	return pb.Failure_Reason(pb.Failure_Reason_value[detail[*errdetails.ErrorInfo](err).GetReason()])
}

// Violations returns the fields that a failed call got wrong.
func Violations(err error) []*errdetails.BadRequest_FieldViolation {
	return detail[*errdetails.BadRequest](err).GetFieldViolations()
}

func detail[T any](err error) (found T) {
	for _, d := range status.Convert(err).Details() {
		if found, ok := d.(T); ok {
			return found
		}
	}
	return found
}
