package oidc

import (
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
)

// LoginIssuers returns the issuers that people can sign in with.
func (v *Verifier) LoginIssuers() []*pb.LoginIssuer {
	var logins []*pb.LoginIssuer
	for _, i := range v.trusted() {
		if i.clientID != "" {
			logins = append(logins, i.login())
		}
	}
	return logins
}

func (c issuerConfig) login() *pb.LoginIssuer {
	login := &pb.LoginIssuer{Name: c.name, Url: c.url, ClientId: c.clientID, ClientSecret: c.clientSecret, Scopes: slices.Clone(c.scopes)}
	if c.scopes != nil {
		return login
	}
	login.Scopes = []string{"openid", "email", "profile", "offline_access"}
	login.PreferredScopes = slices.Clone(login.Scopes)
	// Dex and Okta send groups only for this scope. Keycloak may list it and
	// still refuse it to this client, so it is asked for only when it is needed.
	if slices.ContainsFunc(c.rules, func(r rule) bool { return r.needs(c.groupsClaim, c.groupsClaim) }) {
		login.PreferredScopes = append(login.PreferredScopes, "groups")
	}
	return login
}
