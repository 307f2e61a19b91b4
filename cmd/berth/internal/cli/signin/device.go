package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/oauth2"

	"berth.dev/berth/cmd/berth/internal/cli/config"
)

// OnDevice signs in with the device flow. show is to tell the user which URL to open, and the code to confirm there.
func (i *Issuer) OnDevice(ctx context.Context, show func(url, code string)) (*config.Login, error) {
	if i.oauth.Endpoint.DeviceAuthURL == "" {
		return nil, errors.New("the issuer does not offer the device flow; sign in without --device")
	}
	var start, finish []oauth2.AuthCodeOption
	// Keycloak can require PKCE here too.
	if verifier := oauth2.GenerateVerifier(); slices.Contains(i.supported.Challenges, "S256") {
		start, finish = append(start, oauth2.S256ChallengeOption(verifier)), append(finish, oauth2.VerifierOption(verifier))
	}
	if i.oauth.ClientSecret != "" {
		start = append(start, oauth2.SetAuthURLParam("client_secret", i.oauth.ClientSecret))
	}
	grant, err := i.oauth.DeviceAuth(i.context(ctx), start...)
	if err != nil {
		return nil, fmt.Errorf("the issuer refused the device flow: %w", err)
	}
	show(cmp.Or(grant.VerificationURIComplete, grant.VerificationURI), grant.UserCode)
	tokens, err := i.oauth.DeviceAccessToken(i.context(ctx), grant, finish...)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, errors.New("the code was not confirmed in time; run berth login again")
	case err != nil:
		return nil, fmt.Errorf("the issuer refused the sign-in: %w", err)
	}
	return i.accept(ctx, tokens, "", config.Login{})
}
