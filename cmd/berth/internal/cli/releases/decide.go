package releases

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/rollout"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

// decision holds the flags of a command that decides something about a release.
type decision struct {
	message string
	dryRun  bool
}

func newDecision(command *cobra.Command) *decision {
	d := new(decision)
	command.Flags().StringVarP(&d.message, "message", "m", "", "why, as `text` for the release and the history")
	session.AddDryRunFlag(command, &d.dryRun)
	return d
}

func (d *decision) report(s *session.Session, r *pb.Release, done string) error {
	s.Print.Notef("%s %s%s", r.GetName(), done, view.DryRun(d.dryRun))
	if r.GetEndTime() == nil {
		s.Print.Notef("%s", r.GetSummary())
	}
	return output.One(s.Print, r, nil)
}

func approveCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use:   "approve ID",
		Short: "Approve a release",
		Long: `Approve a release. At a terminal it shows the changes and asks first, and approves what it showed.
Otherwise it approves revision 1 or the one that --revision names, so that nothing ships unseen.`,
		Example: "  berth release approve checkout-v2\n  berth release approve checkout-v2 --revision 2 -m 'Checked again after the scale-up'",
	}
	d := newDecision(command)
	revision := command.Flags().Int32("revision", 0, "the `number` of the release's revision that you have reviewed")
	return onRelease(s, command, func(ctx context.Context, r *pb.Release) error {
		if s.HasKeyboard() && *revision == 0 && r.GetState() == pb.Release_AWAITING_APPROVAL {
			describe(s.Print, r)
			if err := s.Confirm("Approve " + r.GetName() + "?"); err != nil {
				return err
			}
			*revision = r.GetRevision()
		}
		r, err := s.API.ApproveRelease(ctx, &pb.ApproveReleaseRequest{ReleaseId: view.ID(r), Revision: *revision, Message: d.message, ValidateOnly: d.dryRun})
		if err != nil {
			return err
		}
		if r.GetState() == pb.Release_FAILED {
			return errors.Join(d.report(s, r, "approved"), outcome(ctx, s, r, pb.Release_SUCCEEDED))
		}
		return d.report(s, r, "approved")
	})
}

func rejectCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "reject ID", Short: "Turn down a release that awaits approval", Example: "  berth release reject checkout-v2 -m 'Not on a Friday'"}
	d := newDecision(command)
	return onRelease(s, command, func(ctx context.Context, r *pb.Release) error {
		r, err := s.API.RejectRelease(ctx, &pb.RejectReleaseRequest{ReleaseId: view.ID(r), Message: d.message, ValidateOnly: d.dryRun})
		if err != nil {
			return err
		}
		return d.report(s, r, "rejected")
	})
}

func cancelCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{Use: "cancel ID", Short: "Stop a release where it stands", Long: "Stop a release where it stands. What it has stored stays, and berth release rollback undoes that."}
	d := newDecision(command)
	return onRelease(s, command, func(ctx context.Context, r *pb.Release) error {
		r, err := s.API.CancelRelease(ctx, &pb.CancelReleaseRequest{ReleaseId: view.ID(r), Message: d.message, ValidateOnly: d.dryRun})
		if err != nil {
			return err
		}
		return d.report(s, r, "cancelled")
	})
}

func rollbackCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use:   "rollback ID",
		Short: "Undo what a release changed",
		Long: `Undo what a release changed, last wave first. An app with a newer deploy is left as it is.
An app that the release created is deleted, and its storage is kept.`,
		Example: "  berth release rollback checkout-v2 -m 'Payments fail'",
	}
	d := newDecision(command)
	var following rollout.Flags
	following.Add(command)
	return onRelease(s, command, func(ctx context.Context, r *pb.Release) error {
		for _, c := range r.GetChanges() {
			if c.GetAction() == pb.Change_CREATE && c.GetUid() != "" && !d.dryRun {
				if err := s.Confirm(fmt.Sprintf("This deletes the apps that the release created, such as %s. Go on?", view.ShortName(c.GetApp()))); err != nil {
					return err
				}
				break
			}
		}
		r, err := s.API.RollbackRelease(ctx, &pb.RollbackReleaseRequest{ReleaseId: view.ID(r), Message: d.message, ValidateOnly: d.dryRun})
		if err != nil {
			return err
		}
		if d.dryRun || !following.Waits() {
			return d.report(s, r, "is being rolled back")
		}
		r, err = Follow(ctx, s, r, pb.Release_ROLLED_BACK, following.Timeout)
		return errors.Join(err, output.One(s.Print, r, nil))
	})
}
