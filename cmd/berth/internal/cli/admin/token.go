package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

type tokens struct{ collection[*pb.Token] }

func tokenCommand(s *session.Session) *cobra.Command {
	t := tokens{collection[*pb.Token]{
		s: s, plural: "tokens", secret: (*pb.Token).GetSecret,
		columns: []output.Column[*pb.Token]{
			{Title: "ID", Cell: view.ID[*pb.Token]},
			{Title: "NAME", Cell: (*pb.Token).GetDisplayName},
			{Title: "GRANTS", Cell: func(t *pb.Token) string { return strings.Join(view.Grants(t.GetGrants()), " ") }},
			{Title: "EXPIRES", Cell: func(t *pb.Token) string { return cmp.Or(view.Relative(t.GetExpireTime()), "never") }},
			{Title: "LAST USED", Cell: func(t *pb.Token) string { return cmp.Or(view.Relative(t.GetLastUseTime()), "never") }},
			{Title: "CREATOR", Cell: (*pb.Token).GetCreator},
			{Title: "AGE", Cell: view.Age[*pb.Token]},
		},
		list: func(ctx context.Context, _ address) iter.Seq2[*pb.Token, error] { return s.API.Tokens(ctx, nil) },
		get: func(ctx context.Context, at address) (*pb.Token, error) {
			token, err := s.API.GetToken(ctx, &pb.GetTokenRequest{TokenId: at.id})
			return token, withIDAdvice(err)
		},
	}}
	return session.Group(&cobra.Command{Use: "token", Aliases: []string{"tokens"}, Short: "Manage the tokens of pipelines and reconcilers"},
		t.listCommand(), t.getCommand(), t.create(), t.revoke(), t.revokeIssued())
}

func (t tokens) create() *cobra.Command {
	command := &cobra.Command{
		Use:   "create NAME --grant ROLE:SCOPE",
		Short: "Create a token, and print its secret",
		Long: `Create a token, and print its secret. NAME says what it is for, in the history.

The roles viewer, auditor, approver, deployer and admin hold in an environment (deployer:dev), in
those with some labels (viewer:team=shop,tier=gold) or in all (admin:-). The
role reconciler holds for a cluster (reconciler:eu).

An admin of some environments can grant roles only in those.`,
		Example: "  berth token create shop-ci --grant deployer:dev --grant viewer:prod --ttl 90d",
	}
	grants := command.Flags().StringArray("grant", nil, "what it may do, as `ROLE:SCOPE`; can be repeated")
	ttl := command.Flags().String("ttl", "", "how long it lasts, as a `duration` such as 12h or 90d (default: until it is revoked)")
	_ = command.MarkFlagRequired("grant")
	return t.write(command, "created", func(ctx context.Context, _ address, dryRun bool) (*pb.Token, error) {
		token := &pb.Token{DisplayName: command.Flags().Arg(0)}
		for _, text := range *grants {
			grant, err := parseGrant(text)
			if err != nil {
				return nil, err
			}
			token.Grants = append(token.Grants, grant)
		}
		if command.Flags().Changed("ttl") {
			duration, ok := session.ParseDuration(*ttl)
			if !ok {
				return nil, exit.Usagef("--ttl takes a duration such as 12h or 90d, not %q", *ttl)
			}
			token.Ttl = durationpb.New(duration)
		}
		created, err := t.s.API.CreateToken(ctx, &pb.CreateTokenRequest{Token: token, ValidateOnly: dryRun})
		if err != nil {
			return nil, err
		}
		// The answer to a retry lacks the secret.
		if !dryRun && created.GetSecret() == "" {
			return nil, fmt.Errorf("the token was created, but the answer with its secret was lost; run berth token revoke %s, and create another", view.ID(created))
		}
		for _, grant := range token.GetGrants() {
			warnOfMissingScope(ctx, t.s, grant)
		}
		return created, nil
	})
}

func (t tokens) revoke() *cobra.Command {
	command := &cobra.Command{Use: "revoke ID", Aliases: []string{"delete"}, Short: "Revoke a token"}
	allowMissing := addAllowMissingFlag(command)
	cascade := command.Flags().Bool("cascade", false, "also revoke every token that it issued, and those that these issued in turn")
	return t.write(command, "revoked", func(ctx context.Context, at address, dryRun bool) (*pb.Token, error) {
		revoked, err := t.s.API.RevokeToken(ctx, &pb.RevokeTokenRequest{TokenId: at.id, AllowMissing: *allowMissing, Cascade: *cascade, ValidateOnly: dryRun})
		// With --allow-missing, a name in place of the id would quietly leave the token working.
		if err == nil && revoked.GetCreateTime() == nil {
			t.s.Print.Asidef("%s", idAdvice)
		}
		return revoked, withIDAdvice(err)
	})
}

const idAdvice = "This command takes a token's ID from berth token list, not its NAME"

func withIDAdvice(err error) error {
	if errors.Is(err, client.ErrNotFound) || errors.Is(err, client.ErrInvalidField) {
		return fmt.Errorf("%w\n%s", err, idAdvice)
	}
	return err
}
