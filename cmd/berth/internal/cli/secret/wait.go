package secret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/rollout"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// longestWait keeps each call short, so that it has a fresh token and no proxy takes it for idle.
const longestWait = 30 * time.Second

func waitCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use: "wait ID", Short: "Wait until no pod, job or task holds an older version",
		Long: "Wait until no pod, job or task holds an older version.\n\n" + exit.Help,
	}
	var timeout time.Duration
	rollout.AddTimeoutFlag(command, &timeout)
	return onSecret(s, command, func(ctx context.Context, name names.Secret) error {
		secret, err := get(ctx, s, name)
		if err != nil {
			return err
		}
		secret, err = awaitProof(ctx, s, name, secret, time.Now().Add(timeout))
		return cmp.Or(output.One(s.Print, secret, nil), err)
	})
}

// followRotation shows the rollouts that a new version has caused, and then waits for the
// proof. It needs both: pods that are stopped before new ones start leave no holder even if those fail.
func followRotation(ctx context.Context, s *session.Session, name names.Secret, secret *pb.Secret, timeout time.Duration) (*pb.Secret, error) {
	deadline := time.Now().Add(timeout)
	apps, err := s.LiveApps(ctx, name.Environment, "")
	if err != nil {
		return secret, err
	}
	apps = slices.DeleteFunc(apps, func(app *pb.AppService) bool { return !slices.Contains(secret.GetUsedBy(), app.GetName()) })
	_, err = rollout.Await(ctx, s, rollout.Of(apps...), timeout)
	if !s.HasTimeout && time.Now().After(deadline) {
		deadline = time.Now().Add(timeout) // The wait went on for a canary, and has left the proof no time.
	}
	switch code := exit.CodeOf(err); {
	case err == nil, code == exit.Superseded: // A later deploy has the new version too.
		return awaitProof(ctx, s, name, secret, deadline)
	case code == exit.RolloutFailed && secret.GetVersion() > 1:
		return secret, fmt.Errorf("%w\nIf the new value is at fault, set it again, or run berth secret rollback %s", err, name.ID)
	default:
		return secret, err
	}
}

// followEarlierRotation waits for the proof after a write that changed nothing. It gives up at once if no rollout is on its way to bring it.
func followEarlierRotation(ctx context.Context, s *session.Session, name names.Secret, secret *pb.Secret, timeout time.Duration) (*pb.Secret, error) {
	apps, err := s.LiveApps(ctx, name.Environment, "")
	if err != nil {
		return secret, err
	}
	var behind []string
	for _, app := range apps {
		if slices.ContainsFunc(app.GetSecrets(), func(pin *pb.SecretPin) bool { return pin.GetId() == name.ID && pin.GetVersion() < secret.GetVersion() }) {
			behind = append(behind, names.ID(app.GetName()))
		}
	}
	if len(behind) > 0 {
		s.Print.Notef("These get it with their next deploy or restart: %s", some(behind))
		timeout = 0
	}
	return awaitProof(ctx, s, name, secret, time.Now().Add(timeout))
}

// awaitProof returns the secret as it was last seen, and an error unless its version has replaced all others.
func awaitProof(ctx context.Context, s *session.Session, name names.Secret, secret *pb.Secret, deadline time.Time) (*pb.Secret, error) {
	version := secret.GetVersion()
	fail := func(code exit.Code, format string) error {
		return exit.With(code, errors.New(strings.Join(append([]string{fmt.Sprintf(format, shortName(name), version)}, explain(secret)...), "\n")))
	}
	// The first call is short, so that a long wait says early what it waits for.
	for timeout, first := 3*time.Second, true; ; timeout, first = longestWait, false {
		left := max(time.Until(deadline), 0)
		result, err := s.API.WaitSecret(ctx, &pb.WaitSecretRequest{
			Environment: name.Environment, SecretId: name.ID, Version: version, Timeout: durationpb.New(min(left, timeout)),
		})
		if err != nil {
			return secret, err
		}
		switch secret = result.GetSecret(); {
		case result.GetOutcome() == pb.WaitSecretResponse_ROTATED:
			s.Print.Notef("%s version %d is ROTATED: nothing holds an older version", shortName(name), version)
			return secret, nil
		case result.GetOutcome() == pb.WaitSecretResponse_SUPERSEDED:
			return secret, fail(exit.Superseded, "%s version %d was superseded by a later one")
		case result.GetOutcome() != pb.WaitSecretResponse_TIMEOUT:
			return secret, fail(exit.RolloutFailed, "%s version %d has not replaced the older ones")
		case left <= timeout:
			return secret, fail(exit.TimedOut, "timed out waiting for %s version %d; its rotation goes on")
		case first:
			s.Print.Notef("Waiting. %s", secret.GetStatus().GetMessage())
		}
	}
}
