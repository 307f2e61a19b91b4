package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

func grantsCommand(s *session.Session) *cobra.Command {
	command := &cobra.Command{
		Use: "grants [ENVIRONMENT]", Short: "Show who holds which grants",
		Long:    "Show the tokens and the sign-in rules that reach an environment or, with no id, any in which you are an admin or an auditor.",
		Example: "  berth grants prod", Args: session.Arguments, ValidArgsFunction: session.FirstArgument(s.CompleteEnvironments),
	}
	columns := []output.Column[*pb.Holder]{
		{Title: "HOLDER", Cell: (*pb.Holder).GetName},
		{Title: "WHO", Cell: (*pb.Holder).GetDisplayName},
		{Title: "GRANTS", Cell: func(h *pb.Holder) string { return strings.Join(view.Grants(h.GetGrants()), " ") }},
		{Title: "CREATOR", Cell: (*pb.Holder).GetCreator},
		{Title: "EXPIRES", Cell: func(h *pb.Holder) string { return view.Relative(h.GetExpireTime()) }},
		{Title: "LAST USED", Cell: func(h *pb.Holder) string { return view.Relative(h.GetLastUseTime()) }},
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := s.Connect(command.Context()); err != nil {
			return err
		}
		request := &pb.ListGrantsRequest{Environment: command.Flags().Arg(0), PageSize: session.PageSize}
		return session.ShowList(s, "grants", s.API.Holders(command.Context(), request), 0, columns)
	}
	return command
}

func (t tokens) revokeIssued() *cobra.Command {
	command := &cobra.Command{
		Use: "revoke-issued CREATOR", Short: "Revoke every token that a person or a token issued",
		Long:    "Revoke every token that a person or a token issued, and those that these issued in turn. Write CREATOR as berth token list shows it, or as tokens/ID.",
		Example: "  berth token revoke-issued 'ann@example.com (issuers/corp)' --dry-run",
	}
	var dryRun bool
	session.AddDryRunFlag(command, &dryRun)
	return t.on(command, func(ctx context.Context, _ address) error {
		creator := command.Flags().Arg(0)
		reply, err := t.s.API.RevokeIssuedTokens(ctx, &pb.RevokeIssuedTokensRequest{Creator: creator, ValidateOnly: dryRun})
		if err != nil {
			return err
		}
		for _, token := range reply.GetTokens() {
			t.s.Print.Notef("%s (%s) revoked%s", token.GetName(), token.GetDisplayName(), view.DryRun(dryRun))
		}
		if reply.GetRemaining() > 0 {
			err = fmt.Errorf("%d more of its tokens are beyond your grants, and go on working; ask an admin of all environments to run this too", reply.GetRemaining())
		} else if len(reply.GetTokens()) == 0 {
			t.s.Print.Warnf("no token has the creator %q; berth token list shows how each is written.", creator)
		}
		return cmp.Or(output.List(t.s.Print, reply.GetTokens(), nil), err)
	})
}
