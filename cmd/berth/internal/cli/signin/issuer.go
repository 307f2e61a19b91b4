// Package signin gets ID tokens from an OpenID Connect issuer, as a public client.
package signin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"berth.dev/berth/cmd/berth/internal/cli/config"
	"berth.dev/berth/internal/loopback"
)

// ErrRefused is wrapped by the error for a refresh that only a new sign-in can mend.
var ErrRefused = errors.New("the issuer would not renew it")

// Issuer is an issuer, and Berth's client there.
type Issuer struct {
	url      string
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
	http     *http.Client
}

// Discover looks an issuer up. roots may be nil for the system's.
func Discover(ctx context.Context, issuerURL, clientID string, scopes []string, roots *x509.CertPool) (*Issuer, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	i := &Issuer{url: issuerURL, http: &http.Client{Transport: secureTransport{transport}, Timeout: 30 * time.Second}}
	provider, err := oidc.NewProvider(i.context(ctx), issuerURL)
	if err != nil {
		return nil, fmt.Errorf("look up the issuer %s: %w", issuerURL, err)
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	i.oauth = oauth2.Config{ClientID: clientID, Endpoint: provider.Endpoint(), Scopes: scopes}
	// Left to guess, the library would spend a code on a first try with a password.
	i.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	i.verifier = provider.Verifier(&oidc.Config{ClientID: clientID})
	return i, nil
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
	login.Issuer, login.ClientID = i.url, i.oauth.ClientID
	login.Token, login.RefreshToken, login.Expiry = raw, tokens.RefreshToken, token.Expiry.UTC()
	return &login, nil
}

func (i *Issuer) context(ctx context.Context) context.Context { return oidc.ClientContext(ctx, i.http) }

// secureTransport keeps codes and tokens off the network in plaintext, whatever discovery or a redirect says.
// It also bounds the size of each answer.
type secureTransport struct{ http.RoundTripper }

func (t secureTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := checkSecure(request.URL.String()); err != nil {
		return nil, err
	}
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, 1<<20)
	}
	return response, err
}

func checkSecure(address string) error {
	if !loopback.IsSecureURL(address) {
		return fmt.Errorf("an issuer's URLs must use https, and %q does not", address)
	}
	return nil
}
