package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/config"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
)

type login struct {
	s                            *session.Session
	withToken, device, noBrowser bool
	issuer                       string
	callbackPort                 uint16
}

func loginCommand(s *session.Session) *cobra.Command {
	l := &login{s: s}
	command := &cobra.Command{
		Use:   "login",
		Short: "Sign in to a server, and make it the current context",
		Long: `Sign in to a server, and save it as the current context, under the name that --context gives.

If the server has an OpenID Connect issuer, you sign in there with a browser.
Otherwise, or with --with-token, you type a token or pipe it in.

A pipeline needs no login: set BERTH_SERVER, and BERTH_TOKEN to a token or to
the ID token of its CI provider. In GitHub Actions, set BERTH_GITHUB_AUDIENCE
instead, and berth fetches tokens itself.`,
		Example: `  berth login --server berth.example.com:443 --context work -e dev
  berth login --device
  berth login --server berth.internal:9090 --ca-file ca.pem < token.txt`,
		Args: session.Arguments,
		RunE: func(command *cobra.Command, _ []string) error { return l.run(command.Context()) },
	}
	flags := command.Flags()
	flags.BoolVar(&l.withToken, "with-token", false, "ask for a token, even if the server has an issuer")
	flags.BoolVar(&l.device, "device", false, "confirm a code on another device, as over SSH")
	flags.BoolVar(&l.noBrowser, "no-browser", false, "print the URL, but open no browser")
	flags.StringVar(&l.issuer, "issuer", "", "the `name` of the issuer, if the server has several")
	flags.Uint16Var(&l.callbackPort, "callback-port", 0, "the `port` on 127.0.0.1 that the browser returns to (default: 8250, 18250, 28250 or any, whichever is free first)")
	command.MarkFlagsMutuallyExclusive("with-token", "device", "no-browser")
	return command
}

func (l *login) run(ctx context.Context) error {
	s := l.s
	given, err := s.Flags.GivenToken()
	if err != nil {
		return err
	}
	target, err := l.target()
	if err != nil {
		return err
	}
	s.Retarget(target)
	options, err := s.Greet(ctx)
	if err != nil {
		return err
	}
	if target.Login, err = l.credential(ctx, target, options, given); err != nil {
		return err
	}
	if target.Login != nil {
		target.Login.Server = target.Server
	}
	// Nothing is saved until the server has accepted it.
	s.Retarget(session.Target{Context: target.Context})
	caller, err := getCaller(ctx, s)
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Reason == pb.Failure_UNAUTHENTICATED {
		return fmt.Errorf("%s refused the token: %s\nNothing was saved", target.Server, refusal.Message)
	}
	if err != nil {
		return err
	}
	err = s.Flags.Config.Update(ctx, func(stored *config.Config) error {
		stored.Current, stored.Contexts[target.Name] = target.Name, target.Context
		return nil
	})
	if err != nil {
		return err
	}
	s.Print.Notef("Signed in to %s as %s. The current context is %q.", target.Server, caller.GetActor(), target.Name)
	if len(caller.GetGrants()) == 0 {
		s.Print.Notef("You have no role there yet; ask an admin for one.")
	}
	return nil
}

// target returns the context to save, which may be a new one, without its old login.
func (l *login) target() (target session.Target, err error) {
	flags := l.s.Flags
	if flags.Context == "" {
		target, err = l.s.Target()
		target.Name = cmp.Or(target.Name, target.Server)
	} else {
		var stored *config.Config
		if stored, err = flags.Config.Load(); err == nil {
			target = session.Target{Name: flags.Context, Context: flags.Over(stored.Contexts[flags.Context])}
		}
	}
	if err != nil {
		return target, err
	}
	target.Login = nil
	err = settle(&target.Context)
	return target, err
}
