package issuer

import (
	"crypto/rand"
	"crypto/rsa"
	"maps"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/require"
)

// Claims is the payload of a token.
type Claims = map[string]any

// Sign returns a token with these claims. By default it is from this issuer,
// for [Audience], about "alice" and good for an hour. A nil value leaves a claim out.
func (i *Issuer) Sign(claims Claims) string {
	i.mu.Lock()
	key, lifetime := i.key, i.lifetime
	i.mu.Unlock()
	now := time.Now()
	all := Claims{"iss": i.URL, "aud": Audience, "sub": "alice", "jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(lifetime).Unix()}
	maps.Copy(all, claims)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })

	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	require.NoError(i.t, err)
	token, err := jwt.Signed(signer).Claims(all).Serialize()
	require.NoError(i.t, err)
	return token
}

// SetLifetime sets how long tokens last from now on.
func (i *Issuer) SetLifetime(lifetime time.Duration) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.lifetime = lifetime
}

// Rotate signs with a new key from now on, and withdraws the old one.
func (i *Issuer) Rotate() {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(i.t, err)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.key = jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.RS256), Use: "sig"}
}

// PublicKey returns the key that the issuer publishes.
func (i *Issuer) PublicKey() jose.JSONWebKey {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.key.Public()
}

func (i *Issuer) serveKeys(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.PublicKey()}})
}
