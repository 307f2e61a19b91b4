// Package apierror is the API's error contract: each reason's gRPC and HTTP
// code, and the details that an error carries.
package apierror

import (
	"errors"
	"net/http"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// RetryAfter is how long callers are asked to wait before trying again.
const RetryAfter = time.Second

var table = map[pb.Failure_Reason]struct {
	grpc codes.Code
	http int
}{
	pb.Failure_INVALID_FIELD:          {codes.InvalidArgument, http.StatusBadRequest},
	pb.Failure_POLICY_VIOLATION:       {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_HAS_CHILDREN:           {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_STORE_BEHIND_CLUSTER:   {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_NO_GOOD_REVISION:       {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_SOURCE_NOT_READY:       {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_WRONG_CLUSTER:          {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_CLUSTER_NOT_CONNECTED:  {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_NOT_RECOVERABLE:        {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_APPROVAL_REQUIRED:      {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_WRONG_STATE:            {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_TOO_MANY_TASKS:         {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_IN_USE:                 {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_NO_SECRET_KEY:          {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_UNAUTHENTICATED:        {codes.Unauthenticated, http.StatusUnauthorized},
	pb.Failure_PERMISSION_DENIED:      {codes.PermissionDenied, http.StatusForbidden},
	pb.Failure_NOT_FOUND:              {codes.NotFound, http.StatusNotFound},
	pb.Failure_METHOD_NOT_ALLOWED:     {codes.Unimplemented, http.StatusMethodNotAllowed},
	pb.Failure_ALREADY_EXISTS:         {codes.AlreadyExists, http.StatusConflict},
	pb.Failure_BEING_DELETED:          {codes.Aborted, http.StatusConflict},
	pb.Failure_CONNECTION_REPLACED:    {codes.Aborted, http.StatusConflict},
	pb.Failure_CURSOR_EXPIRED:         {codes.OutOfRange, http.StatusGone},
	pb.Failure_ETAG_MISMATCH:          {codes.Aborted, http.StatusPreconditionFailed},
	pb.Failure_TOO_LARGE:              {codes.ResourceExhausted, http.StatusRequestEntityTooLarge},
	pb.Failure_IDEMPOTENCY_KEY_REUSED: {codes.InvalidArgument, http.StatusUnprocessableEntity},
	pb.Failure_RATE_LIMITED:           {codes.ResourceExhausted, http.StatusTooManyRequests},
	pb.Failure_CANCELLED:              {codes.Canceled, runtime.HTTPStatusFromCode(codes.Canceled)},
	pb.Failure_INTERNAL:               {codes.Internal, http.StatusInternalServerError},
	pb.Failure_STORE_UNAVAILABLE:      {codes.Unavailable, http.StatusServiceUnavailable},
	pb.Failure_ISSUER_UNAVAILABLE:     {codes.Unavailable, http.StatusServiceUnavailable},
	pb.Failure_OVERLOADED:             {codes.Unavailable, http.StatusServiceUnavailable},
	pb.Failure_SHUTTING_DOWN:          {codes.Unavailable, http.StatusServiceUnavailable},
	pb.Failure_CLUSTER_DISCONNECTED:   {codes.Unavailable, http.StatusServiceUnavailable},
	pb.Failure_CLUSTER_REFUSED:        {codes.FailedPrecondition, http.StatusBadRequest},
	pb.Failure_DEADLINE_EXCEEDED:      {codes.DeadlineExceeded, http.StatusGatewayTimeout},
}

// Defined is a sentinel error with a reason. Callers see the message of any error that wraps it.
type Defined struct {
	error
	Reason pb.Failure_Reason
}

// Define returns a sentinel error.
func Define(reason pb.Failure_Reason, text string) error { return &Defined{errors.New(text), reason} }

// New returns a status error with a reason and a message.
func New(reason pb.Failure_Reason, message string) error {
	return Wrap(reason, errors.New(message))
}

// Wrap returns a status error with a reason and cause's message. If cause
// holds [spec.Violations], the error lists their fields.
func Wrap(reason pb.Failure_Reason, cause error) error {
	details := []protoadapt.MessageV1{&errdetails.ErrorInfo{Reason: reason.String(), Domain: "berth.dev"}}
	if violations, ok := errors.AsType[spec.Violations](cause); ok {
		fields := new(errdetails.BadRequest)
		for _, v := range violations {
			fields.FieldViolations = append(fields.FieldViolations,
				&errdetails.BadRequest_FieldViolation{Field: v.Field, Description: v.Description})
		}
		details = append(details, fields)
	}
	if Retryable(table[reason].http) {
		details = append(details, &errdetails.RetryInfo{RetryDelay: durationpb.New(RetryAfter)})
	}
	plain := status.New(table[reason].grpc, cause.Error())
	if detailed, err := plain.WithDetails(details...); err == nil {
		return detailed.Err()
	}
	return plain.Err()
}

// HTTPStatus returns the HTTP code of an error.
func HTTPStatus(s *status.Status) int {
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return table[pb.Failure_Reason(pb.Failure_Reason_value[info.GetReason()])].http
		}
	}
	return runtime.HTTPStatusFromCode(s.Code())
}

// Retryable reports whether an HTTP code asks the caller to come back.
func Retryable(code int) bool {
	return code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable
}
