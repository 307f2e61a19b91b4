// Package oidc turns the tokens of OpenID Connect issuers into callers with grants.
package oidc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// Errors of [Verifier.Verify]. Their text is safe to show, and has no part of the token.
var (
	// ErrInvalid means that the token will never be accepted as it is.
	ErrInvalid = errors.New("the token is not valid")
	// ErrUnavailable means that the token's key could not be fetched, so a retry may succeed.
	ErrUnavailable = errors.New("the token cannot be checked now")
)

// clockSkew is how far an issuer's clock may be ahead of ours.
const clockSkew = time.Minute

// algorithms are all asymmetric: with HMAC, the public key would do to sign.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Verifier checks tokens. A nil one knows no issuer.
type Verifier struct {
	issuers []*trustedIssuer
}

type trustedIssuer struct {
	issuerConfig
	keys     *keyring
	reporter *ruleReporter
}

// New returns a verifier for the issuers of config. It contacts none of them
// until a token needs it, so the server starts while they are down.
func New(config Config, log *slog.Logger) (*Verifier, error) {
	v := new(Verifier)
	for i, c := range config.issuers {
		source, err := newKeySource(c.url, c.caFile)
		if err != nil {
			return nil, fmt.Errorf("issuers[%d].caFile: %w", i, err)
		}
		log := cmp.Or(log, slog.Default()).With("issuer", c.name)
		reporter := &ruleReporter{log: log}
		reporter.checkConfig(c)
		v.issuers = append(v.issuers, &trustedIssuer{issuerConfig: c, keys: newKeyring(source, log), reporter: reporter})
	}
	return v, nil
}

// Verify returns the caller that a token stands for. Its errors wrap
// [ErrInvalid] or [ErrUnavailable].
func (v *Verifier) Verify(ctx context.Context, token string) (Identity, error) {
	parsed, err := jwt.ParseSigned(token, algorithms)
	if _, ok := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); ok {
		return Identity{}, invalid("it must be signed with an RSA, ECDSA or Ed25519 key")
	}
	var stated jwt.Claims
	if err != nil || parsed.UnsafeClaimsWithoutVerification(&stated) != nil {
		return Identity{}, invalid("it is not a well-formed JWT")
	}
	for _, issuer := range v.trusted() {
		if issuer.url == stated.Issuer {
			return issuer.verify(ctx, token, parsed.Headers[0], stated)
		}
	}
	return Identity{}, invalid("this server does not trust its issuer")
}

func (v *Verifier) trusted() []*trustedIssuer {
	if v == nil {
		return nil
	}
	return v.issuers
}

func (i *trustedIssuer) verify(ctx context.Context, token string, header jose.Header, stated jwt.Claims) (Identity, error) {
	// Claims come first, so that a token which no key could save costs the issuer nothing.
	now := time.Now()
	if err := i.checkClaims(stated, now); err != nil {
		return Identity{}, err
	}
	keys := &gooidc.StaticKeySet{PublicKeys: i.keys.known(header.KeyID)}
	verifier := gooidc.NewVerifier(i.url, keys, &gooidc.Config{
		SupportedSigningAlgs: []string{header.Algorithm},
		SkipClientIDCheck:    true, // It takes one audience, and checkClaims has tried both.
		Now:                  func() time.Time { return now },
	})
	verified, err := verifier.Verify(ctx, token)
	if err != nil && (len(keys.PublicKeys) == 0 || header.KeyID == "") {
		if !i.keys.refresh(ctx) {
			return Identity{}, fmt.Errorf("%w: the keys of issuers/%s could not be fetched; try again", ErrUnavailable, i.name)
		}
		keys.PublicKeys = i.keys.known(header.KeyID)
		verified, err = verifier.Verify(ctx, token)
	}
	var all claims
	if err != nil || verified.Claims(&all) != nil {
		return Identity{}, invalid("it is not signed by a current key of issuers/%s", i.name)
	}
	i.reporter.checkToken(i.issuerConfig, all)
	return i.identify(all, verified.Expiry), nil
}

func (c issuerConfig) checkClaims(stated jwt.Claims, now time.Time) error {
	switch {
	case !stated.Audience.Contains(c.audience) && (c.clientID == "" || !stated.Audience.Contains(c.clientID)):
		return invalid("it is meant for another audience; ask issuers/%s for one with the audience %q", c.name, c.audience)
	case stated.Expiry == nil:
		return invalid("it has no expiry")
	case !now.Before(stated.Expiry.Time()):
		return invalid("it has expired; sign in again or get a new one")
	case stated.NotBefore.Time().After(now.Add(clockSkew)):
		return invalid("its time has not come yet; check the clocks of the server and the issuer")
	case stated.Subject == "":
		return invalid("it has no subject")
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}
