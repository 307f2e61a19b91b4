package oidc

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// commonClaims say nothing about who the caller is.
var commonClaims = []string{"iss", "aud", "azp", "exp", "nbf", "iat", "jti", "typ", "ver", "nonce", "auth_time", "email_verified", "xms_edov"}

// Shapes of a pattern in which the owner's name is spelled out to its end.
var (
	exact      = regexp.MustCompile(`^[^*]+$`)
	underOwner = regexp.MustCompile(`^[^*/]+(/|$)`)
	atDomain   = regexp.MustCompile(`@[^*@]+$`)
)

// sharedIssuers sign tokens for anyone, with any audience, branch or environment
// name. Only these claims tell their customers apart.
var sharedIssuers = map[string]map[string]*regexp.Regexp{
	"https://token.actions.githubusercontent.com": {
		"repository": underOwner, "repository_id": exact, "repository_owner": exact, "repository_owner_id": exact,
		"enterprise": exact, "enterprise_id": exact, "workflow_ref": underOwner,
		"sub": regexp.MustCompile(`^(repo:[^*/]+/|repository_(owner|owner_id|id):[^*:]+(:|$))`),
	},
	"https://gitlab.com": {
		"project_path": underOwner, "project_id": exact, "namespace_path": underOwner, "namespace_id": exact,
		"groups_direct": underOwner, "email": atDomain,
		"sub": regexp.MustCompile(`^(project_path:[^*/]+/|\d+$)`),
	},
	"https://agent.buildkite.com": {
		"organization_slug": exact, "organization_id": exact,
		"sub": regexp.MustCompile(`^organization:[^*:]+:`),
	},
	"https://accounts.google.com": {"hd": exact, "email": atDomain, "sub": exact},
}

// checkNarrow refuses a rule that all of an issuer's users could meet.
func (r rule) checkNarrow(issuerURL string) error {
	owners, shared := sharedIssuers[strings.TrimSuffix(strings.ToLower(issuerURL), "/")]
	for name, pattern := range r.claims {
		if shape := owners[name]; shape != nil && shape.MatchString(pattern) {
			return nil
		}
		if !shared && !slices.Contains(commonClaims, name) && !isOpen(pattern) {
			return nil
		}
	}
	switch {
	case shared:
		return fmt.Errorf("would admit strangers, as anyone can get a token from this issuer; spell out your organization, with no * in or before its name, in one of the claims %s",
			strings.Join(slices.Sorted(maps.Keys(owners)), ", "))
	case r.groups == nil || slices.ContainsFunc(r.groups, isOpen):
		return errors.New("would admit all of the issuer's users; name some groups, or claims that say who the caller is")
	}
	return nil
}

// isOpen reports whether a pattern is only wildcards and punctuation, as "*@*" is.
func isOpen(pattern string) bool {
	return !strings.ContainsFunc(pattern, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
