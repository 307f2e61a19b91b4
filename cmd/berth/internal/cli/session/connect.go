package session

import (
	"context"
	"crypto/tls"
	"time"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	pb "berth.dev/berth/gen/berth/v1"
)

// firstAnswerTimeout is how long a server gets to show that it is there.
const firstAnswerTimeout = 4 * time.Second

// Connect makes s.API ready, unless it is already.
func (s *Session) Connect(ctx context.Context) error {
	if s.API != nil {
		return nil
	}
	_, err := s.Greet(ctx)
	return err
}

// Greet connects anew, and returns what the server tells everyone.
//
// The client retries for long enough to ride out a restart, which is too long
// to learn of a mistyped address. So this call goes first, with a short deadline.
func (s *Session) Greet(ctx context.Context) (*pb.LoginOptions, error) {
	s.Close()
	target, err := s.Target()
	if err != nil {
		return nil, err
	}
	roots, err := target.Roots()
	if err != nil {
		return nil, err
	}
	tokens, err := s.tokenSource(target)
	if err != nil {
		return nil, err
	}
	// The greeting needs no token, and its deadline has no room for renewing one.
	greeted := false
	config := client.Config{Server: target.Server, AllowPlaintext: target.AllowPlaintext, TokenSource: func(ctx context.Context) (string, error) {
		if !greeted {
			return "", nil
		}
		return tokens(ctx)
	}}
	if roots != nil {
		config.TLS = &tls.Config{RootCAs: roots}
	}
	if s.API, err = client.New(config); err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	ctx, cancel := context.WithTimeout(ctx, firstAnswerTimeout)
	defer cancel()
	options, err := s.API.GetLoginOptions(ctx, new(pb.GetLoginOptionsRequest))
	if greeted = true; isUnanswered(err) {
		return nil, err
	}
	// Whatever else is wrong, the command's own call will say it better.
	return options, nil
}
