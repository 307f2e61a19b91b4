package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// ErrRotationFailed is the target for [errors.Is] that matches a [RotationError] whose outcome is FAILED.
var ErrRotationFailed = errors.New("the rotation failed")

// RotationError is a version of a secret that has not replaced the older ones.
type RotationError struct {
	// Name and Version say which version it was.
	Name    string
	Version int32
	Outcome pb.WaitSecretResponse_Outcome
	// Status names what holds an older version.
	Status *pb.SecretStatus
}

func (e *RotationError) Error() string {
	if e.Outcome == pb.WaitSecretResponse_SUPERSEDED {
		return fmt.Sprintf("%s version %d: %s", e.Name, e.Version, e.Outcome)
	}
	return fmt.Sprintf("%s version %d: %s: %s", e.Name, e.Version, e.Outcome, e.Status.GetMessage())
}

// Is matches the error that stands for the outcome.
func (e *RotationError) Is(target error) bool {
	return target == ErrRotationFailed && e.Outcome == pb.WaitSecretResponse_FAILED ||
		target == ErrSuperseded && e.Outcome == pb.WaitSecretResponse_SUPERSEDED ||
		target == context.DeadlineExceeded && e.Outcome == pb.WaitSecretResponse_TIMEOUT
}

// Secrets yields an environment's secrets, without their values.
func (c *Client) Secrets(ctx context.Context, request *pb.ListSecretsRequest) iter.Seq2[*pb.Secret, error] {
	return paged(ctx, request, c.ListSecrets, (*pb.ListSecretsResponse).GetSecrets)
}

// WaitRotated waits, for as long as ctx lasts, until nothing holds an older version than
// the one that a write returned. Any other outcome is a [RotationError]. It returns the
// secret as it was last seen, even with an error.
func (c *Client) WaitRotated(ctx context.Context, written *pb.Secret) (*pb.Secret, error) {
	request := &pb.WaitSecretRequest{Environment: names.EnvironmentOf(written.GetName()), SecretId: names.ID(written.GetName()), Version: written.GetVersion()}
	secret := written
	for {
		timeout, last := nextWait(ctx)
		request.Timeout = durationpb.New(timeout)
		result, err := c.WaitSecret(ctx, request)
		if err != nil {
			return secret, err
		}
		secret = cmp.Or(result.GetSecret(), secret)
		switch outcome := result.GetOutcome(); {
		case outcome == pb.WaitSecretResponse_ROTATED:
			return secret, nil
		case outcome != pb.WaitSecretResponse_TIMEOUT || last:
			return secret, &RotationError{Name: written.GetName(), Version: written.GetVersion(), Outcome: outcome, Status: secret.GetStatus()}
		}
	}
}
