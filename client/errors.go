package client

import (
	"context"
	"errors"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "berth.dev/berth/gen/berth/v1"
)

// Targets for [errors.Is]. For the rarer reasons, compare [Reason].
var (
	ErrInvalidField     error = reasonError(pb.Failure_INVALID_FIELD)
	ErrPolicyViolation  error = reasonError(pb.Failure_POLICY_VIOLATION)
	ErrUnauthenticated  error = reasonError(pb.Failure_UNAUTHENTICATED)
	ErrPermissionDenied error = reasonError(pb.Failure_PERMISSION_DENIED)
	ErrNotFound         error = reasonError(pb.Failure_NOT_FOUND)
	ErrAlreadyExists    error = reasonError(pb.Failure_ALREADY_EXISTS)
	ErrBeingDeleted     error = reasonError(pb.Failure_BEING_DELETED)
	ErrEtagMismatch     error = reasonError(pb.Failure_ETAG_MISMATCH)
	ErrRateLimited      error = reasonError(pb.Failure_RATE_LIMITED)
	// ErrClusterDisconnected is not retried, as a cluster may be away for long.
	ErrClusterDisconnected error = reasonError(pb.Failure_CLUSTER_DISCONNECTED)

	// ErrUnavailable matches a server that could not be reached or could not
	// serve. A write that ends with it may have taken effect.
	ErrUnavailable = errors.New("the server is unavailable")
)

type reasonError pb.Failure_Reason

func (r reasonError) Error() string { return pb.Failure_Reason(r).String() }

// Error is a failed call. It is also a gRPC status, so [status.Code] works on it.
type Error struct {
	// Reason is REASON_UNSPECIFIED if the server did not answer, or gave a reason newer than this package.
	Reason  pb.Failure_Reason
	Code    codes.Code
	Message string
	// Violations are the fields that the call got wrong.
	Violations []*errdetails.BadRequest_FieldViolation
	// RetryAfter is how long the server asked to be left alone, if it did.
	RetryAfter time.Duration
	// RequestID finds the call in the server's log. A stream's errors lack it.
	RequestID string

	status *status.Status
	// ended is the context's error, if that cut the retries short.
	ended error
}

func (e *Error) Error() string {
	if e.Reason == pb.Failure_REASON_UNSPECIFIED {
		return e.Code.String() + ": " + e.Message
	}
	return e.Reason.String() + ": " + e.Message
}

// GRPCStatus returns the status as it came, with all its details.
func (e *Error) GRPCStatus() *status.Status {
	if e.status == nil {
		return status.New(e.Code, e.Message)
	}
	return e.status
}

// Is matches this package's Err variables, and the context's errors.
func (e *Error) Is(target error) bool {
	switch target {
	case ErrUnavailable:
		return e.Code == codes.Unavailable || e.Reason == pb.Failure_REASON_UNSPECIFIED && cutMessages.MatchString(e.Message)
	case context.Canceled:
		return e.Code == codes.Canceled || errors.Is(e.ended, target)
	case context.DeadlineExceeded:
		return e.Code == codes.DeadlineExceeded || errors.Is(e.ended, target)
	default:
		return target == reasonError(e.Reason)
	}
}

// typed turns a gRPC status into an [Error]. Anything else, such as the io.EOF of a stream, stays.
func typed(err error, received ...metadata.MD) error {
	failure, ok := status.FromError(err)
	if err == nil || !ok {
		return err
	}
	e := &Error{
		Reason: Reason(err), Code: failure.Code(), Message: failure.Message(),
		Violations: Violations(err), RetryAfter: retryAfter(err), status: failure,
	}
	if ids := metadata.Join(received...).Get("request-id"); len(ids) > 0 {
		e.RequestID = ids[0]
	}
	return e
}

// Reason returns why a call failed. It is REASON_UNSPECIFIED for an error that
// is not the server's, or whose reason is newer than this package.
func Reason(err error) pb.Failure_Reason {
	return pb.Failure_Reason(pb.Failure_Reason_value[detail[*errdetails.ErrorInfo](err).GetReason()])
}

// Violations returns the fields that a failed call got wrong.
func Violations(err error) []*errdetails.BadRequest_FieldViolation {
	return detail[*errdetails.BadRequest](err).GetFieldViolations()
}

func retryAfter(err error) time.Duration {
	return detail[*errdetails.RetryInfo](err).GetRetryDelay().AsDuration()
}

func detail[T any](err error) (found T) {
	for _, d := range status.Convert(err).Details() {
		if found, ok := d.(T); ok {
			return found
		}
	}
	return found
}
