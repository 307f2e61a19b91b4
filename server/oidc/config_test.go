package oidc

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	viewer    = `grants: [{role: viewer, environment: dev}]`
	goodRules = `rules: [{groups: [shop], ` + viewer + `}]`
)

func TestAMistakeNamesItsFieldAndTheFix(t *testing.T) {
	const head = `name: corp, url: "https://id.example.com", audience: berth, `
	one := func(fields string) string { return `issuers: [{` + fields + `}]` }
	withRule := func(fields string) string { return one(head + `rules: [{` + fields + `}]`) }
	withGrant := func(grant string) string { return withRule(`groups: [a], grants: [` + grant + `]`) }
	withURL := func(url string) string { return one(`name: a, audience: a, url: "` + url + `", ` + goodRules) }
	for file, want := range map[string]string{
		``:                                      "issuers: is required; list",
		`issuers: []`:                           "issuers: is empty",
		`[a]`:                                   "the file: must be an object",
		`issuers: [`:                            "line 1: is not valid YAML",
		one(head+goodRules) + "\n---\na: b":     "the file must be one YAML document",
		one(head + `clientID: a, ` + goodRules): "issuers[0].clientID: is not a known field; use one of name, url, audience, clientId",
		one(head + `name: b, ` + goodRules):     `issuers[0]: the key "name" is already on line 1`,
		one(head + `scopes: [a], ` + goodRules): "issuers[0].scopes: are for signing in",
		one(head + `clientId: a, scopes: [a b], ` + goodRules): "issuers[0].scopes: must each be one word",
		one(head): "issuers[0].rules: is required",
		one(`name: a, url: "https://a.io", ` + goodRules):         "issuers[0].audience: is required",
		one(strings.Replace(head, "corp", "Corp", 1) + goodRules): "issuers[0].name: must be 1 to 63 lowercase",
		one(head + goodRules + `}, {` + head + goodRules):         "issuers[1].name: is already taken by issuers[0]; choose another\nissuers[1].url: is already",
		withURL("http://id.example.com"):                          "issuers[0].url: must be an https URL",
		withURL("https://id.example.com?a"):                       "issuers[0].url: must be an https URL",
		withRule(`groups: shop, ` + viewer):                       "issuers[0].rules[0].groups: must be a list",
		withRule(`groups: [], claims: {a: b}, ` + viewer):         "issuers[0].rules[0].groups: is empty",
		withRule(`claims: {a: b, ref: }, ` + viewer):              "issuers[0].rules[0].claims.ref: is empty",
		withRule(`claims: {a: [b]}, ` + viewer):                   "issuers[0].rules[0].claims.a: must be a single value",
		withRule(`groups: [a]`):                                   "issuers[0].rules[0].grants: is required",
		withGrant(`viewer`):                                       "issuers[0].rules[0].grants[0]: must be an object",
		withGrant(`{role: viewer}`):                               "issuers[0].rules[0].grants[0]: one of environment, selector, cluster",
		withGrant(`{role: owner, environment: a}`):                "issuers[0].rules[0].grants[0].role: must be in list",
		withGrant(`{role: admin, cluster: a}`):                    "issuers[0].rules[0].grants[0].cluster: goes only with",
		withGrant(`{role: admin, environmen: a}`):                 `issuers[0].rules[0].grants[0].environmen: is not a known field; did you mean "environment"?`,
	} {
		_, err := Parse([]byte(file))
		require.Error(t, err, file)
		require.True(t, strings.HasPrefix(err.Error(), want), "%s\ngot  %v\nwant %s", file, err, want)
		require.Equal(t, strings.Count(want, "\n"), strings.Count(err.Error(), "\n"), "one mistake, many complaints: %v", err)
	}
}

func TestARuleCannotAdmitEveryone(t *testing.T) {
	const github, google = "https://token.actions.githubusercontent.com", "https://accounts.google.com"
	for _, c := range []struct {
		url, conditions string
		narrow          bool
	}{
		{"", ``, false},
		{"", `groups: [a, "*"],`, false},
		{"", `claims: {sub: "*", email: "*@*"},`, false},
		{"", `claims: {aud: berth, email_verified: true},`, false},
		{"", `groups: ["shop-*"],`, true},
		{"", `groups: ["*"], claims: {email: "*@example.com"},`, true},
		{github, `claims: {ref: refs/heads/main, environment: prod},`, false},
		{github, `claims: {sub: "repo:*:ref:refs/heads/main"},`, false},
		{github, `claims: {repository: "acme*"},`, false},
		{github, `claims: {repository: "*/shop"},`, false},
		{github, `claims: {job_workflow_ref: "acme/shared/*"},`, false},
		{github, `claims: {repository: "acme/*"},`, true},
		{github, `claims: {sub: "repo:acme/shop:*"},`, true},
		{github, `claims: {repository_owner_id: 42},`, true},
		{google, `claims: {email: "*example.com"},`, false},
		{google, `claims: {hd: example.com},`, true},
	} {
		_, err := Parse([]byte(`issuers: [{name: a, audience: a, url: "` + cmp.Or(c.url, "https://id.example.com") + `", rules: [{` + c.conditions + viewer + `}]}]`))
		if c.narrow {
			require.NoError(t, err, c.conditions)
		} else {
			require.ErrorContains(t, err, "issuers[0].rules[0]: would admit", c.conditions)
		}
	}
}

func TestOnlyIssuersWithAClientOfferSignIn(t *testing.T) {
	logins := newVerifier(t,
		`name: ci, url: "https://a.example.com", `+goodRules,
		`name: corp, url: "https://b.example.com", clientId: cli, scopes: [groups], `+goodRules,
	).LoginIssuers()
	require.Len(t, logins, 1)
	require.Equal(t, []string{"corp", "https://b.example.com", "cli"}, []string{logins[0].GetName(), logins[0].GetUrl(), logins[0].GetClientId()})
	require.Equal(t, []string{"openid", "groups"}, logins[0].GetScopes())
	require.Empty(t, logins[0].GetPreferredScopes(), "scopes that an admin chose are asked for as they are")
}

func TestABadCAFileIsFoundAtTheStart(t *testing.T) {
	junk := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(junk, []byte("junk"), 0o600))
	for _, file := range []string{junk, junk + ".missing"} {
		config, err := Parse([]byte(`issuers: [{name: a, audience: a, url: "https://a.example.com", caFile: "` + file + `", ` + goodRules + `}]`))
		require.NoError(t, err)
		_, err = New(config, slog.New(slog.DiscardHandler))
		require.ErrorContains(t, err, "issuers[0].caFile: ")
	}
}
