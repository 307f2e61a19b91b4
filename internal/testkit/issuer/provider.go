package issuer

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Provider holds the ways in which real providers are strict. The zero value is lenient.
type Provider struct {
	// Scopes, if set, are published as scopes_supported, and any other is refused.
	// If they include groups or offline_access, what these bring must be asked for.
	Scopes []string
	// ClientSecret, if set, must come with every request for tokens.
	ClientSecret string
	// DevicePKCE requires a code challenge in the device flow too.
	DevicePKCE bool
	// Redirects, if set, are the only redirect URIs that are accepted.
	Redirects []string
}

// ActAs sets how strict the issuer is from now on.
func (i *Issuer) ActAs(provider Provider) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.provider = provider
}

func (i *Issuer) currentProvider() Provider {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.provider
}

func scopesOf(r *http.Request) []string { return strings.Fields(r.FormValue("scope")) }

func (p Provider) acceptsScopes(r *http.Request) bool {
	isUnknown := func(scope string) bool { return p.Scopes != nil && !slices.Contains(p.Scopes, scope) }
	return slices.Contains(scopesOf(r), "openid") && !slices.ContainsFunc(scopesOf(r), isUnknown)
}

// ticketFor returns a ticket with as much as a request has asked for.
func (p Provider) ticketFor(r *http.Request, grantType string, user Claims) ticket {
	omits := func(scope string) bool {
		return slices.Contains(p.Scopes, scope) && !slices.Contains(scopesOf(r), scope)
	}
	if user = maps.Clone(user); omits("groups") {
		delete(user, "groups")
	}
	return ticket{
		grantType: grantType, user: user, online: omits("offline_access"),
		challenge: r.FormValue("code_challenge"), redirect: r.FormValue("redirect_uri"), nonce: r.FormValue("nonce"),
	}
}
