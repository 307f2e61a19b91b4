package gate

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/lifecycle/release"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/canary"
	"berth.dev/berth/internal/spec/secrets"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/oidc"
	"berth.dev/berth/store"
	"berth.dev/berth/store/keyring"
)

var (
	errShuttingDown = apierror.Define(pb.Failure_SHUTTING_DOWN, "this server is stopping; try again")
	errOverloaded   = apierror.Define(pb.Failure_OVERLOADED, "this server has all the calls that it can take; try again")
)

// reasons gives the reason of each error from a lower layer whose message is fit for callers, and
// the field to blame where the error does not name one.
var reasons = []struct {
	err    error
	reason pb.Failure_Reason
	field  string
}{
	{err: access.ErrUnauthenticated, reason: pb.Failure_UNAUTHENTICATED},
	{err: access.ErrDenied, reason: pb.Failure_PERMISSION_DENIED},
	{err: access.ErrLimited, reason: pb.Failure_RATE_LIMITED},
	{err: oidc.ErrUnavailable, reason: pb.Failure_ISSUER_UNAVAILABLE},
	{err: store.ErrRevoked, reason: pb.Failure_UNAUTHENTICATED},
	{err: store.ErrBeingDeleted, reason: pb.Failure_BEING_DELETED},
	{err: spec.ErrApprovalRequired, reason: pb.Failure_APPROVAL_REQUIRED},
	{err: store.ErrFull, reason: pb.Failure_POLICY_VIOLATION},
	{err: store.ErrWrongCluster, reason: pb.Failure_WRONG_CLUSTER},
	{err: store.ErrNotSurveyed, reason: pb.Failure_CLUSTER_NOT_CONNECTED},
	{err: spec.ErrStoreBehind, reason: pb.Failure_STORE_BEHIND_CLUSTER},
	{err: spec.ErrPolicy, reason: pb.Failure_POLICY_VIOLATION},
	{err: release.ErrWrongState, reason: pb.Failure_WRONG_STATE},
	{err: release.ErrOwnRelease, reason: pb.Failure_PERMISSION_DENIED},
	{err: release.ErrOtherRevision, reason: pb.Failure_ETAG_MISMATCH},
	{err: spec.ErrTooLarge, reason: pb.Failure_TOO_LARGE},
	{err: secrets.ErrInUse, reason: pb.Failure_IN_USE},
	{err: keyring.ErrNoKey, reason: pb.Failure_NO_SECRET_KEY},
	{err: store.ErrSecretLost, reason: pb.Failure_NOT_RECOVERABLE},
	{err: store.ErrNotFound, reason: pb.Failure_NOT_FOUND},
	{err: store.ErrAlreadyExists, reason: pb.Failure_ALREADY_EXISTS},
	{err: store.ErrRouteTaken, reason: pb.Failure_ALREADY_EXISTS},
	{err: canary.ErrWrongState, reason: pb.Failure_WRONG_STATE},
	{err: lifecycle.ErrNoGoodRevision, reason: pb.Failure_NO_GOOD_REVISION},
	{err: lifecycle.ErrSourceNotReady, reason: pb.Failure_SOURCE_NOT_READY},
	{err: store.ErrRepeated, reason: pb.Failure_INVALID_FIELD},
	{err: store.ErrPodsShared, reason: pb.Failure_ALREADY_EXISTS},
	{err: store.ErrClusterTooLarge, reason: pb.Failure_TOO_LARGE},
	{err: store.ErrCycle, reason: pb.Failure_INVALID_FIELD},
	{err: store.ErrHasChildren, reason: pb.Failure_HAS_CHILDREN},
	{err: store.ErrEtagMismatch, reason: pb.Failure_ETAG_MISMATCH},
	{err: store.ErrKeyReused, reason: pb.Failure_IDEMPOTENCY_KEY_REUSED},
	{err: store.ErrCursorExpired, reason: pb.Failure_CURSOR_EXPIRED},
	{err: store.ErrConnectionReplaced, reason: pb.Failure_CONNECTION_REPLACED},
	{err: store.ErrUnknownCluster, reason: pb.Failure_INVALID_FIELD, field: "cluster"},
	{err: store.ErrBadFilter, reason: pb.Failure_INVALID_FIELD, field: "filter"},
	{err: store.ErrBadPageToken, reason: pb.Failure_INVALID_FIELD, field: "pageToken"},
	{err: store.ErrBadCursor, reason: pb.Failure_INVALID_FIELD, field: "cursor"},
	{err: context.Canceled, reason: pb.Failure_CANCELLED},
	{err: context.DeadlineExceeded, reason: pb.Failure_DEADLINE_EXCEEDED},
}

// ToStatus picks every gRPC code. What it does not recognise goes to the log
// and not to the caller.
func ToStatus(ctx context.Context, log *slog.Logger, err error) error {
	if errors.Is(err, store.ErrUnavailable) {
		CallOf(ctx).logger(log).DebugContext(ctx, "the database is unavailable", "error", err) // The store logs the outage once.
		return apierror.New(pb.Failure_STORE_UNAVAILABLE, "the database is unavailable; try again with the same idempotency key")
	}
	if defined, ok := errors.AsType[*apierror.Defined](err); ok {
		return apierror.Wrap(defined.Reason, err)
	}
	for _, known := range reasons {
		if !errors.Is(err, known.err) {
			continue
		}
		if clash, ok := errors.AsType[*store.RelationError](err); ok {
			err = spec.Invalid(clash.Field, "%v", clash.Err)
		} else if known.field != "" {
			err = spec.Invalid(known.field, "%v", err)
		}
		return apierror.Wrap(known.reason, err)
	}
	if _, ok := errors.AsType[spec.Violations](err); ok {
		return apierror.Wrap(pb.Failure_INVALID_FIELD, err)
	}
	if _, fromTransport := status.FromError(err); fromTransport {
		return err
	}
	CallOf(ctx).logger(log).ErrorContext(ctx, "call failed", "error", err)
	return apierror.New(pb.Failure_INTERNAL, "something went wrong in Berth; the server's log has the cause")
}

// IsRefusal reports whether a code is an answer to the request, and not a failure to give one.
func IsRefusal(code codes.Code) bool {
	return code != codes.Unavailable && code != codes.Internal && code != codes.Canceled && code != codes.DeadlineExceeded
}

// IgnoreEOF drops the error of a stream that its client has closed.
func IgnoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
