package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"strings"

	"google.golang.org/grpc/metadata"

	"berth.dev/berth/internal/loopback"
)

var errUnauthenticated = errors.New(`send a valid token as "Authorization: Bearer TOKEN"`)

// checkExposure refuses a configuration that would leave the API open by accident.
func (c Config) checkExposure() error {
	if c.NoAuth == (c.AdminToken != "") {
		return errors.New("set either --admin-token-file or, on loopback, --no-auth")
	}
	for _, listener := range []net.Listener{c.REST, c.GRPC} {
		switch address := listener.Addr().String(); {
		case loopback.Is(address):
		case c.NoAuth:
			return fmt.Errorf("--no-auth is for loopback only, and %s is not; listen on 127.0.0.1 or use --admin-token-file", address)
		case !c.AllowPlaintext:
			return fmt.Errorf("%s is not loopback, so tokens would cross the network in plaintext; put a TLS proxy in front and pass --allow-plaintext", address)
		}
	}
	return nil
}

type authenticator struct {
	open      bool
	tokenHash [sha256.Size]byte
}

func newAuthenticator(config Config) authenticator {
	return authenticator{open: config.NoAuth, tokenHash: sha256.Sum256([]byte(config.AdminToken))}
}

type callerKey struct{}

// authenticate returns a context that knows the caller.
func (a authenticator) authenticate(ctx context.Context) (context.Context, error) {
	if a.open {
		return context.WithValue(ctx, callerKey{}, "anonymous"), nil
	}
	for _, value := range metadata.ValueFromIncomingContext(ctx, "authorization") {
		scheme, token, _ := strings.Cut(value, " ")
		// Comparing hashes hides the token's length too.
		hash := sha256.Sum256([]byte(strings.TrimSpace(token)))
		if strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(hash[:], a.tokenHash[:]) == 1 {
			return context.WithValue(ctx, callerKey{}, "admin"), nil
		}
	}
	return ctx, errUnauthenticated
}

func callerOf(ctx context.Context) string {
	caller, _ := ctx.Value(callerKey{}).(string)
	return caller
}
