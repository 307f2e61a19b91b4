// Package signin gets ID tokens from an OpenID Connect issuer, as a public client.
package signin

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"berth.dev/berth/cmd/berth/internal/cli/config"
	pb "berth.dev/berth/gen/berth/v1"
)

// RenewEarly leaves a token time to reach the server, whose clock may be ahead.
const RenewEarly = 30 * time.Second

// ErrRefused is wrapped by the error for a refresh that only a new sign-in can mend.
var ErrRefused = errors.New("the issuer would not renew it")

// Issuer is an issuer, and Berth's client there.
type Issuer struct {
	url      string
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
	http     *http.Client
	// supported is what the issuer says of itself.
	supported struct {
		Scopes     []string `json:"scopes_supported"`
		Challenges []string `json:"code_challenge_methods_supported"`
	}
}

// Discover looks an issuer up. roots may be nil for the system's.
func Discover(ctx context.Context, offered *pb.LoginIssuer, roots *x509.CertPool) (*Issuer, error) {
	i := &Issuer{url: offered.GetUrl(), http: newHTTPClient(roots)}
	provider, err := oidc.NewProvider(i.context(ctx), i.url)
	if err == nil {
		err = provider.Claims(&i.supported)
	}
	if err != nil {
		return nil, fmt.Errorf("look up the issuer %s: %w", i.url, err)
	}
	i.oauth = oauth2.Config{ClientID: offered.GetClientId(), ClientSecret: offered.GetClientSecret(), Endpoint: provider.Endpoint(), Scopes: i.scopes(offered)}
	// Left to guess, the library would spend a code on a first try with a password.
	i.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	i.verifier = provider.Verifier(&oidc.Config{ClientID: i.oauth.ClientID})
	return i, nil
}

// scopes leaves out those that the issuer does not list, since many refuse a scope that they do not know.
func (i *Issuer) scopes(offered *pb.LoginIssuer) []string {
	scopes := offered.GetScopes()
	if preferred := offered.GetPreferredScopes(); len(preferred) > 0 && len(i.supported.Scopes) > 0 {
		scopes = slices.DeleteFunc(slices.Clone(preferred), func(scope string) bool { return !slices.Contains(i.supported.Scopes, scope) })
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	return scopes
}

// Refresh returns login with a new ID token.
func (i *Issuer) Refresh(ctx context.Context, login config.Login) (*config.Login, error) {
	tokens, err := i.oauth.TokenSource(i.context(ctx), &oauth2.Token{RefreshToken: login.RefreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_grant" {
		return nil, ErrRefused
	}
	if err != nil {
		return nil, err
	}
	return i.accept(ctx, tokens, "", login)
}

// accept checks the ID token among tokens, and returns login with it.
func (i *Issuer) accept(ctx context.Context, tokens *oauth2.Token, nonce string, login config.Login) (*config.Login, error) {
	raw, _ := tokens.Extra("id_token").(string)
	if raw == "" {
		return nil, errors.New("the issuer sent no ID token; its client for Berth must allow the scope openid")
	}
	token, err := i.verifier.Verify(i.context(ctx), raw)
	if err != nil {
		return nil, fmt.Errorf("the issuer's ID token is not valid: %w", err)
	}
	if nonce != "" && token.Nonce != nonce {
		return nil, errors.New("the issuer's ID token is from another sign-in")
	}
	login.Issuer, login.ClientID, login.ClientSecret = i.url, i.oauth.ClientID, i.oauth.ClientSecret
	login.Token, login.RefreshToken, login.Expiry = raw, tokens.RefreshToken, token.Expiry.UTC()
	return &login, nil
}

func (i *Issuer) context(ctx context.Context) context.Context { return oidc.ClientContext(ctx, i.http) }
