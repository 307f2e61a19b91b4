package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"berth.dev/berth/cmd/berth/internal/cli/config"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/signin"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

type tokenSource = func(context.Context) (string, error)

func (s *Session) tokenSource(target Target) (tokenSource, error) {
	if s.Flags.Token != "" || s.Flags.TokenFile != "" {
		token, err := s.Flags.GivenToken()
		if job, ok := signin.ContinueGitHubJob(token); ok && s.Flags.TokenFile == "" {
			return job.Token, nil
		}
		return func(context.Context) (string, error) { return s.Flags.GivenToken() }, err
	}
	if s.Flags.GitHubAudience != "" {
		job, err := signin.NewGitHubJob(s.Flags.GitHubAudience)
		if err != nil {
			return nil, exit.Usagef("--github-audience %w", err)
		}
		return job.Token, nil
	}
	var mu sync.Mutex
	login := target.Login
	return func(ctx context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if login == nil {
			return "", nil
		}
		// A login that is not yet saved has no name, and is new.
		if target.Name != "" && isDue(login) {
			renewed, err := s.renew(ctx, target)
			if err != nil && time.Now().After(login.Expiry) {
				return "", err
			}
			if err == nil {
				login = renewed
			}
		}
		return login.Token, nil
	}, nil
}

func isDue(login *config.Login) bool {
	return login.Issuer != "" && time.Until(login.Expiry) < signin.RenewEarly
}

// renew holds the file's lock throughout, as an issuer may honour a refresh token only once.
func (s *Session) renew(ctx context.Context, target Target) (login *config.Login, err error) {
	// To stop between the issuer's answer and the write would lose the new refresh token.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	err = s.Flags.Config.Update(ctx, func(stored *config.Config) error {
		saved := stored.Contexts[target.Name]
		switch login = saved.LoginFor(target.Server); {
		case login != nil && !isDue(login):
			return nil // Another berth was first.
		case login == nil || login.RefreshToken == "":
			return signin.ErrRefused
		}
		roots, err := target.Roots()
		if err != nil {
			return err
		}
		issuer, err := signin.Discover(ctx, &pb.LoginIssuer{Url: login.Issuer, ClientId: login.ClientID, ClientSecret: login.ClientSecret}, roots)
		if err != nil {
			return err
		}
		login, err = issuer.Refresh(ctx, *login)
		saved.Login = login
		stored.Contexts[target.Name] = saved
		return err
	})
	if errors.Is(err, signin.ErrRefused) {
		return nil, fmt.Errorf("the sign-in of context %q has expired; run berth login", target.Name)
	}
	return login, err
}

// GivenToken returns the token of --token or --token-file, if there is one.
func (f Flags) GivenToken() (string, error) {
	switch {
	case f.Token != "" && f.TokenFile != "":
		return "", exit.Usagef("give --token or --token-file, not both; check BERTH_TOKEN and BERTH_TOKEN_FILE too")
	case f.TokenFile == "":
		return ReadToken(strings.NewReader(f.Token))
	}
	file, err := os.Open(f.TokenFile)
	if err != nil {
		return "", exit.Usagef("--token-file: %w", err)
	}
	defer file.Close()
	return ReadToken(file)
}

// ReadToken reads a token as a shell or an editor left it: with a line end, a byte order mark or in UTF-16.
func ReadToken(source io.Reader) (string, error) {
	const most = 64 << 10
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(source, most+1), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", exit.Usagef("read the token: %w", err)
	}
	token := strings.TrimSpace(string(text))
	if len(text) > most || !spec.IsPrintableASCII(token) {
		return "", exit.Usagef("a token is one line of printable ASCII, and this is not")
	}
	return token, nil
}
