package oidc

import (
	"net/http"
	"testing"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"berth.dev/berth/internal/testkit/issuer"
)

func TestTheIDTokensOfASignInAreAccepted(t *testing.T) {
	t.Parallel()
	corp := issuer.New(t)
	corp.SignInAs(issuer.Claims{"sub": "bob", "groups": []string{"shop"}})
	v := newVerifier(t, named("corp", corp)+"clientId: "+issuer.ClientID+", "+goodRules)
	login := v.LoginIssuers()[0]
	provider, err := gooidc.NewProvider(t.Context(), login.GetUrl())
	require.NoError(t, err)
	client := oauth2.Config{ClientID: login.GetClientId(), Scopes: login.GetScopes(), Endpoint: provider.Endpoint(), RedirectURL: corp.URL + "/back"}
	signedIn := func(token *oauth2.Token, err error) *oauth2.Token {
		t.Helper()
		require.NoError(t, err)
		identity := accepted(t, v, token.Extra("id_token").(string))
		require.Equal(t, "bob (issuers/corp)", identity.Actor)
		require.Len(t, identity.Grants, 1)
		return token
	}
	proof := oauth2.GenerateVerifier()
	authorize := func() (code string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, client.AuthCodeURL("state", oauth2.S256ChallengeOption(proof)), nil)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.Request.URL.Query().Get("code")
	}

	_, err = client.Exchange(t.Context(), authorize(), oauth2.VerifierOption("wrong"))
	require.ErrorContains(t, err, "invalid_grant")
	token := signedIn(client.Exchange(t.Context(), authorize(), oauth2.VerifierOption(proof)))
	signedIn(client.TokenSource(t.Context(), &oauth2.Token{RefreshToken: token.RefreshToken}).Token())
	device, err := client.DeviceAuth(t.Context())
	require.NoError(t, err)
	signedIn(client.DeviceAccessToken(t.Context(), device))

	refused(t, newVerifier(t, named("corp", corp)+goodRules), token.Extra("id_token").(string), ErrInvalid)
}
