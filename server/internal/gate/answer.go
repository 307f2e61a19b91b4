package gate

import (
	"context"
	"log/slog"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/status"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// Refusal is what a caller would be told of an error that is an answer to the request.
type Refusal struct {
	Reason     pb.Failure_Reason
	Message    string
	Violations spec.Violations
}

// AsRefusal returns nil for nil, and for a failure to give an answer. It needs no call, so background work can use it.
func AsRefusal(err error) *Refusal {
	if err == nil {
		return nil
	}
	answer := status.Convert(ToStatus(context.WithValue(context.Background(), callKey{}, new(Call)), slog.New(slog.DiscardHandler), err))
	if !IsRefusal(answer.Code()) {
		return nil
	}
	refusal := &Refusal{Message: answer.Message()}
	for _, detail := range answer.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			refusal.Reason = pb.Failure_Reason(pb.Failure_Reason_value[detail.GetReason()])
		case *errdetails.BadRequest:
			for _, violation := range detail.GetFieldViolations() {
				refusal.Violations.Addf(spec.Path(violation.GetField()), "%s", violation.GetDescription())
			}
		}
	}
	return refusal
}
