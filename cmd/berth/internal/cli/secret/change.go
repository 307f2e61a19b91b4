package secret

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/rollout"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// change holds the flags of a command that writes a secret.
type change struct {
	session.Write
	s         *session.Session
	command   *cobra.Command
	follow    rollout.Flags
	noRollout bool
}

func newChange(s *session.Session, command *cobra.Command) *change {
	c := &change{s: s, command: command}
	c.AddFlags(command)
	return c
}

// withRollout adds the flags of a command that makes a new version.
func (c *change) withRollout() *change {
	c.follow.Add(c.command)
	c.command.Flags().BoolVar(&c.noRollout, "no-rollout", false, "leave each app as it is until its next deploy or restart")
	return c
}

// withValues adds the flags of a command that sets values, which a freeze refuses.
func (c *change) withValues() *change {
	c.AddBreakGlassFlag(c.command)
	return c.withRollout()
}

func (c *change) replace(ctx context.Context, name names.Secret, body *pb.Secret) error {
	return c.newVersion(ctx, name, func() (*pb.Secret, error) {
		return c.s.API.ApplySecret(ctx, &pb.ApplySecretRequest{
			Environment: name.Environment, SecretId: name.ID, Secret: body, Rollout: new(!c.noRollout),
			Message: c.Message, BreakGlass: c.BreakGlass, ValidateOnly: c.DryRun,
		})
	})
}

func (c *change) patch(ctx context.Context, name names.Secret, patch *pb.Secret, paths []string) error {
	return c.newVersion(ctx, name, func() (*pb.Secret, error) {
		return c.s.API.UpdateSecret(ctx, &pb.UpdateSecretRequest{
			Environment: name.Environment, SecretId: name.ID, Secret: patch, UpdateMask: &fieldmaskpb.FieldMask{Paths: paths}, AllowMissing: true,
			Rollout: new(!c.noRollout), Message: c.Message, BreakGlass: c.BreakGlass, ValidateOnly: c.DryRun,
		})
	})
}

// newVersion makes a write, says what came of it, and follows the apps that it rolls out.
func (c *change) newVersion(ctx context.Context, name names.Secret, write func() (*pb.Secret, error)) error {
	before, err := get(ctx, c.s, name)
	if err != nil && !errors.Is(err, client.ErrNotFound) {
		return err
	}
	secret, err := write()
	if err != nil {
		return err
	}
	verb := "updated"
	if before == nil {
		verb = "created"
	} else if before.GetVersion() == secret.GetVersion() {
		verb = "unchanged"
	}
	c.s.Print.Notef("%s %s, version %d%s", shortName(name), verb, secret.GetVersion(), view.DryRun(c.DryRun))
	switch {
	case len(secret.GetUsedBy()) == 0:
	case c.noRollout:
		c.s.Print.Notef("Its users get it with their next deploy or restart: %s", some(users(secret)))
	case c.DryRun || !c.follow.Waits():
		c.s.Print.Notef("Used by %s", some(users(secret)))
	case verb == "unchanged":
		secret, err = followEarlierRotation(ctx, c.s, name, secret, c.follow.Timeout)
	default:
		secret, err = followRotation(ctx, c.s, name, secret, c.follow.Timeout)
	}
	return cmp.Or(output.One(c.s.Print, secret, nil), err)
}

func rollbackCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "rollback ID", Short: "Go back to the values before, and roll out the apps that use the secret"}
	c := newChange(s, command).withRollout()
	version := command.Flags().Int32("version", 0, "the `number` of the version to go back to, if not the one before")
	return onSecret(s, command, func(ctx context.Context, name names.Secret) error {
		return c.newVersion(ctx, name, func() (*pb.Secret, error) {
			return s.API.RollbackSecret(ctx, &pb.RollbackSecretRequest{
				Environment: name.Environment, SecretId: name.ID, Version: *version, Rollout: new(!c.noRollout), Message: c.Message, ValidateOnly: c.DryRun,
			})
		})
	})
}

func revokeCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use: "revoke ID", Short: "Revoke the older versions, so that no rollback can bring one back",
		Long: "Revoke the older versions, so that no rollback can bring one back. Each is erased once nothing holds it.\n" +
			"The present version stays, so for a value that has leaked, set a new one first.",
	}
	c := newChange(s, command)
	return onSecret(s, command, func(ctx context.Context, name names.Secret) error {
		secret, err := s.API.RevokeSecret(ctx, &pb.RevokeSecretRequest{Environment: name.Environment, SecretId: name.ID, Message: c.Message, ValidateOnly: c.DryRun})
		if err != nil {
			return err
		}
		s.Print.Notef("%s: every version but %d is revoked%s", shortName(name), secret.GetVersion(), view.DryRun(c.DryRun))
		if secret.GetStatus().GetState() != pb.SecretStatus_ROTATED {
			s.Print.Notes(append(explain(secret), fmt.Sprintf("berth secret wait %s says when they are gone.", name.ID)))
		}
		return output.One(s.Print, secret, nil)
	})
}

func deleteCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "delete ID", Short: "Delete a secret that no app uses, with all its versions"}
	c := newChange(s, command)
	c.AddBreakGlassFlag(command)
	allowMissing := command.Flags().Bool("allow-missing", false, "succeed if there is no such secret")
	yes := command.Flags().BoolP("yes", "y", false, "do not ask first")
	return onSecret(s, command, func(ctx context.Context, name names.Secret) error {
		if !*yes && !c.DryRun {
			if err := s.Confirm(fmt.Sprintf("Delete %s? Its values cannot be brought back.", shortName(name))); err != nil {
				return err
			}
		}
		secret, err := s.API.DeleteSecret(ctx, &pb.DeleteSecretRequest{
			Environment: name.Environment, SecretId: name.ID, AllowMissing: *allowMissing, Message: c.Message, BreakGlass: c.BreakGlass, ValidateOnly: c.DryRun,
		})
		if err != nil {
			return err
		}
		if secret.GetVersion() == 0 {
			s.Print.Notef("%s does not exist", shortName(name))
		} else {
			s.Print.Notef("%s deleted%s", shortName(name), view.DryRun(c.DryRun))
		}
		return output.One(s.Print, secret, nil)
	})
}
