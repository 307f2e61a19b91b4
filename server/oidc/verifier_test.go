package oidc

import (
	"crypto/x509"
	"encoding/base64"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit/issuer"
)

// newVerifier trusts issuers with these fields. It does not pause between
// fetches, and has patience for a loaded machine.
func newVerifier(t *testing.T, issuers ...string) *Verifier {
	t.Helper()
	file := "issuers:"
	for _, fields := range issuers {
		file += "\n- {audience: berth, " + fields + "}"
	}
	config, err := Parse([]byte(file))
	require.NoError(t, err)
	v, err := New(config, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	for _, i := range v.issuers {
		i.keys.pause, i.keys.timeout = 0, time.Hour
	}
	return v
}

func named(name string, i *issuer.Issuer) string { return "name: " + name + `, url: "` + i.URL + `", ` }

func accepted(t *testing.T, v *Verifier, token string) Identity {
	t.Helper()
	identity, err := v.Verify(t.Context(), token)
	require.NoError(t, err)
	return identity
}

func refused(t *testing.T, v *Verifier, token string, kind error) string {
	t.Helper()
	identity, err := v.Verify(t.Context(), token)
	require.ErrorIs(t, err, kind)
	require.Zero(t, identity)
	for part := range strings.FieldsFuncSeq(token, func(r rune) bool { return r == '.' }) {
		require.NotContains(t, err.Error(), part)
	}
	return err.Error()
}

func TestBadTokensAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	corp, other := issuer.New(t), issuer.New(t)
	v := newVerifier(t, named("corp", corp)+goodRules, named("other", other)+goodRules)
	good := strings.Split(corp.Sign(nil), ".")
	encode := base64.RawURLEncoding.EncodeToString

	public, err := x509.MarshalPKIXPublicKey(corp.PublicKey().Key)
	require.NoError(t, err)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: jose.JSONWebKey{Key: public, KeyID: corp.PublicKey().KeyID}}, nil)
	require.NoError(t, err)
	hour := time.Now().Add(time.Hour).Unix()
	confused, err := jwt.Signed(signer).Claims(issuer.Claims{"iss": corp.URL, "aud": "berth", "sub": "a", "exp": hour}).Serialize()
	require.NoError(t, err)

	for name, c := range map[string]struct{ token, want string }{
		"wrong audience":       {corp.Sign(issuer.Claims{"aud": "other"}), "another audience"},
		"empty audience":       {corp.Sign(issuer.Claims{"aud": ""}), "another audience"},
		"no audience":          {corp.Sign(issuer.Claims{"aud": nil}), "another audience"},
		"unknown issuer":       {corp.Sign(issuer.Claims{"iss": corp.URL + "/other"}), "does not trust its issuer"},
		"another issuer's key": {other.Sign(issuer.Claims{"iss": corp.URL}), "not signed by a current key"},
		"expired":              {corp.Sign(issuer.Claims{"exp": time.Now().Unix() - 1}), "has expired"},
		"no expiry":            {corp.Sign(issuer.Claims{"exp": nil}), "no expiry"},
		"not yet valid":        {corp.Sign(issuer.Claims{"nbf": hour}), "has not come yet"},
		"no subject":           {corp.Sign(issuer.Claims{"sub": nil}), "no subject"},
		"alg none":             {encode([]byte(`{"alg":"none"}`)) + "." + good[1] + ".", "must be signed with"},
		"HS256 confusion":      {confused, "must be signed with"},
		"another payload":      {good[0] + "." + strings.Split(corp.Sign(issuer.Claims{"sub": "root"}), ".")[1] + "." + good[2], "not signed by a current key"},
		"junk":                 {"hunter2", "not a well-formed JWT"},
	} {
		t.Run(name, func(t *testing.T) { require.Contains(t, refused(t, v, c.token, ErrInvalid), c.want) })
	}
	accepted(t, v, strings.Join(good, "."))
	accepted(t, v, corp.Sign(issuer.Claims{"aud": []string{"other", "berth"}, "nbf": time.Now().Unix() + 30}))

	var none *Verifier
	refused(t, none, corp.Sign(nil), ErrInvalid)
	require.Empty(t, none.LoginIssuers())
}

func TestGrantsAreThoseOfEveryRuleThatMatches(t *testing.T) {
	t.Parallel()
	corp := issuer.New(t)
	v := newVerifier(t, named("corp", corp)+`groupsClaim: realm.roles, rules: [
    {groups: [shop, "ops-*"], grants: &people [{role: viewer, environment: people}]},
    {claims: {email: "*@example.com"}, grants: *people},
    {claims: {repository: "acme/*", protected: true}, grants: [{role: deployer, environment: ci}]},
    {groups: [shop], claims: {id: 9007199254740993}, grants: [{role: admin, environment: both}]}]`)
	roles := func(roles ...string) issuer.Claims { return issuer.Claims{"roles": roles} }
	for _, c := range []struct {
		claims issuer.Claims
		want   string
	}{
		{nil, ""},
		{issuer.Claims{"realm": roles("a", "ops-eu")}, "people"},
		{issuer.Claims{"realm": roles("shopping"), "groups": []string{"shop"}}, ""},
		{issuer.Claims{"realm.roles": "shop"}, "people"},
		{issuer.Claims{"email": "a@example.com", "email_verified": true, "realm": roles("shop")}, "people"},
		{issuer.Claims{"email": "a@example.com", "email_verified": "true"}, "people"},
		{issuer.Claims{"email": "a@example.com"}, ""},
		{issuer.Claims{"email": "a@example.com", "preferred_username": "a@example.com"}, ""},
		{issuer.Claims{"email": "a@example.com", "xms_edov": true}, "people"},
		{issuer.Claims{"email": "a@example.com", "xms_edov": true, "email_verified": false}, ""},
		{issuer.Claims{"repository": "acme/shop", "protected": true}, "ci"},
		{issuer.Claims{"repository": "acme/shop", "protected": false}, ""},
		{issuer.Claims{"repository": "acme/shop"}, ""},
		{issuer.Claims{"realm": roles("shop"), "id": 9007199254740993}, "people both"},
		{issuer.Claims{"realm": roles("shop"), "id": 9007199254740992}, "people"},
		{issuer.Claims{"id": 9007199254740993}, ""},
	} {
		var environments []string
		for _, grant := range accepted(t, v, corp.Sign(c.claims)).Grants {
			environments = append(environments, grant.GetEnvironment())
		}
		require.Equal(t, c.want, strings.Join(environments, " "), c.claims)
	}
}

func TestACallerIsKnownBySubjectAndShownByName(t *testing.T) {
	t.Parallel()
	corp, ci := issuer.New(t), issuer.New(t)
	v := newVerifier(t, named("corp", corp)+goodRules, named("ci", ci)+"usernameClaim: actor, "+goodRules)
	for token, want := range map[string]string{
		corp.Sign(issuer.Claims{"email": "a@example.com", "email_verified": true}):                  "a@example.com (issuers/corp)",
		corp.Sign(issuer.Claims{"email": "a@example.com", "email_verified": false}):                 "alice (issuers/corp)",
		corp.Sign(issuer.Claims{"sub": "a\n\x1b\x00\u202eb"}):                                       "a????b (issuers/corp)",
		corp.Sign(issuer.Claims{"sub": "a" + strings.Repeat("é", 999)}):                             "a" + strings.Repeat("é", 99) + "… (issuers/corp)",
		corp.Sign(issuer.Claims{"preferred_username": "ada@example.com"}):                           "ada@example.com (issuers/corp)",
		corp.Sign(issuer.Claims{"preferred_username": "boss@example.com", "email_verified": false}): "alice (issuers/corp)",
		ci.Sign(issuer.Claims{"actor": "bob"}):                                                      "bob (issuers/ci)",
		ci.Sign(nil):                                                                                "alice (issuers/ci)",
	} {
		require.Equal(t, want, accepted(t, v, token).Actor)
	}

	expiry := time.Now().Add(time.Hour).Unix()
	alice := accepted(t, v, corp.Sign(issuer.Claims{"exp": expiry}))
	require.Equal(t, expiry, alice.Expiry.Unix())
	require.Equal(t, alice.ID, accepted(t, v, corp.Sign(issuer.Claims{"email": "new@example.com", "email_verified": true})).ID)
	require.NotEqual(t, alice.ID, accepted(t, v, corp.Sign(issuer.Claims{"sub": "bob"})).ID)
	require.NotEqual(t, alice.ID, accepted(t, v, ci.Sign(nil)).ID)
}

func TestARuleThatCannotMatchIsReportedOnce(t *testing.T) {
	t.Parallel()
	const rules = `audience: berth, rules: [{claims: {email: "*@example.com"}, ` + viewer + `}, {groups: [shop], ` + viewer + `}]`
	corp := issuer.New(t)
	config, err := Parse([]byte(`issuers: [{name: entra, url: "https://login.microsoftonline.com/tenant/v2.0", ` + rules + `}, {` + named("corp", corp) + rules + `}]`))
	require.NoError(t, err)
	var log strings.Builder
	v, err := New(config, slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	require.NoError(t, err)
	require.Regexp(t, `Entra sends no email_verified" issuer=entra rule=rules\[0\] .*xms_edov`, log.String())

	log.Reset()
	v.issuers[1].keys.timeout = time.Hour
	accepted(t, v, corp.Sign(issuer.Claims{"email": "a@example.com", "email_verified": false, "groups": []string{"other"}}))
	require.Empty(t, log.String(), "these rules could match, and do not")
	for range 2 {
		require.Empty(t, accepted(t, v, corp.Sign(issuer.Claims{"email": "a@example.com"})).Grants)
	}
	require.Regexp(t, `^.*no email_verified" issuer=corp rule=rules\[0\].*\n.*no claim groups" issuer=corp rule=rules\[1\].*\n$`, log.String())
}
