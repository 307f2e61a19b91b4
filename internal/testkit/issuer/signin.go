package issuer

import (
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/oauth2"
)

const (
	codeGrant    = "authorization_code"
	deviceGrant  = "urn:ietf:params:oauth:grant-type:device_code"
	refreshGrant = "refresh_token"
)

// ticketParameters name the parameter in which each grant type has its ticket.
var ticketParameters = map[string]string{codeGrant: "code", deviceGrant: "device_code", refreshGrant: "refresh_token"}

// ticket is what a code or a refresh token stands for. It works once.
type ticket struct {
	grantType                  string
	user                       Claims
	challenge, redirect, nonce string
	// online is set if it brings no refresh token.
	online bool
}

// SignInAs sets the claims of whoever signs in next. With nil, they decline.
func (i *Issuer) SignInAs(user Claims) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.user = maps.Clone(user)
}

// EndSessions revokes all refresh tokens and unused codes.
func (i *Issuer) EndSessions() {
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.tickets)
}

func (i *Issuer) currentUser() Claims {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.user
}

func (i *Issuer) issue(t ticket) string {
	i.mu.Lock()
	defer i.mu.Unlock()
	code := rand.Text()
	i.tickets[code] = t
	return code
}

func (i *Issuer) serveAuthorize(w http.ResponseWriter, r *http.Request) {
	query, provider := r.URL.Query(), i.currentProvider()
	back, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || !back.IsAbs() || query.Get("client_id") != ClientID || provider.Redirects != nil && !slices.Contains(provider.Redirects, back.String()) {
		refuse(w, "invalid_request")
		return
	}
	answer := back.Query()
	answer.Set("state", query.Get("state"))
	switch user := i.currentUser(); {
	case query.Get("response_type") != "code" || query.Get("code_challenge_method") != "S256":
		answer.Set("error", "invalid_request")
	case !provider.acceptsScopes(r):
		answer.Set("error", "invalid_scope")
	case user == nil:
		answer.Set("error", "access_denied")
	default:
		answer.Set("code", i.issue(provider.ticketFor(r, codeGrant, user)))
	}
	back.RawQuery = answer.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound)
}

func (i *Issuer) serveDevice(w http.ResponseWriter, r *http.Request) {
	provider := i.currentProvider()
	if r.PostFormValue("client_id") != ClientID || !provider.acceptsScopes(r) || provider.DevicePKCE && r.PostFormValue("code_challenge_method") != "S256" {
		refuse(w, "invalid_request")
		return
	}
	reply(w, http.StatusOK, map[string]any{
		"device_code": i.issue(provider.ticketFor(r, deviceGrant, i.currentUser())),
		"user_code":   "WDJB-MJHT", "verification_uri": i.URL + "/activate", "expires_in": 600, "interval": 1,
	})
}

func (i *Issuer) serveToken(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("client_id") != ClientID || r.PostFormValue("client_secret") != i.currentProvider().ClientSecret {
		refuse(w, "invalid_client")
		return
	}
	grantType := r.PostFormValue("grant_type")
	code := r.PostFormValue(ticketParameters[grantType])
	i.mu.Lock()
	t, found := i.tickets[code]
	delete(i.tickets, code)
	lifetime := i.lifetime
	i.mu.Unlock()

	proven := t.challenge == oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) && t.redirect == r.PostFormValue("redirect_uri")
	switch {
	case !found || t.grantType != grantType || (grantType == codeGrant || t.challenge != "") && !proven:
		refuse(w, "invalid_grant")
	case t.user == nil:
		refuse(w, "access_denied")
	default:
		claims := Claims{"aud": ClientID}
		if t.nonce != "" {
			claims["nonce"] = t.nonce
		}
		maps.Copy(claims, t.user)
		tokens := map[string]any{"token_type": "Bearer", "access_token": rand.Text(), "expires_in": int(lifetime.Seconds()), "id_token": i.Sign(claims)}
		if !t.online {
			tokens["refresh_token"] = i.issue(ticket{grantType: refreshGrant, user: t.user})
		}
		reply(w, http.StatusOK, tokens)
	}
}

func refuse(w http.ResponseWriter, code string) {
	reply(w, http.StatusBadRequest, map[string]string{"error": code})
}
