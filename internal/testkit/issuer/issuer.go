// Package issuer runs an OpenID Connect issuer on loopback, for tests. It signs
// any claims, and approves every sign-in without showing a page.
package issuer

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/require"
)

const (
	// Audience is the default aud of [Issuer.Sign].
	Audience = "berth"
	// ClientID is the one public client, and the aud of the ID tokens that a sign-in gives.
	ClientID = "berth-login"
)

// State is how an issuer answers.
type State int

// The states of an issuer.
const (
	Up      State = iota
	Down          // answers 503
	Hanging       // does not answer
)

// Issuer is a running issuer.
type Issuer struct {
	// URL is the iss of its tokens.
	URL string
	// CAFile holds its certificate, if [NewTLS] made it.
	CAFile string

	t        testing.TB
	mu       sync.Mutex
	state    State
	requests int
	key      jose.JSONWebKey
	user     Claims
	provider Provider
	lifetime time.Duration
	tickets  map[string]ticket
}

// New starts an issuer that serves plain HTTP until the test ends.
func New(t testing.TB) *Issuer { return start(t, (*httptest.Server).Start) }

// NewTLS is [New] for HTTPS.
func NewTLS(t testing.TB) *Issuer { return start(t, (*httptest.Server).StartTLS) }

func start(t testing.TB, listen func(*httptest.Server)) *Issuer {
	i := &Issuer{t: t, user: Claims{}, lifetime: time.Hour, tickets: map[string]ticket{}}
	i.Rotate()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", i.serveDiscovery)
	mux.HandleFunc("GET /keys", i.serveKeys)
	mux.HandleFunc("GET /authorize", i.serveAuthorize)
	mux.HandleFunc("POST /device", i.serveDevice)
	mux.HandleFunc("GET /activate", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, "approved") })
	mux.HandleFunc("POST /token", i.serveToken)
	server := httptest.NewUnstartedServer(i.front(mux))
	listen(server)
	t.Cleanup(server.Close)
	i.URL = server.URL
	if certificate := server.Certificate(); certificate != nil {
		i.CAFile = filepath.Join(t.TempDir(), "ca.pem")
		require.NoError(t, os.WriteFile(i.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}), 0o600))
	}
	return i
}

// SetState takes the issuer down, or brings it back.
func (i *Issuer) SetState(state State) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.state = state
}

// Requests returns how many requests have reached the issuer, in any state.
func (i *Issuer) Requests() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.requests
}

// front counts requests, acts out the state and allows every origin.
func (i *Issuer) front(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		i.mu.Lock()
		i.requests++
		state := i.state
		i.mu.Unlock()
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
		switch {
		case state == Hanging:
			select {
			case <-r.Context().Done():
			case <-i.t.Context().Done():
			}
			fallthrough
		case state == Down:
			http.Error(w, "down", http.StatusServiceUnavailable)
		case r.Method == http.MethodOptions:
			w.WriteHeader(http.StatusNoContent)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func (i *Issuer) serveDiscovery(w http.ResponseWriter, _ *http.Request) {
	document := map[string]any{
		"issuer":                                i.URL,
		"jwks_uri":                              i.URL + "/keys",
		"authorization_endpoint":                i.URL + "/authorize",
		"device_authorization_endpoint":         i.URL + "/device",
		"token_endpoint":                        i.URL + "/token",
		"response_types_supported":              []string{"code"},
		"subject_types_supported":               []string{"public"},
		"grant_types_supported":                 []string{codeGrant, deviceGrant, refreshGrant},
		"code_challenge_methods_supported":      []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none"},
		"id_token_signing_alg_values_supported": []jose.SignatureAlgorithm{jose.RS256},
	}
	if scopes := i.currentProvider().Scopes; scopes != nil {
		document["scopes_supported"] = scopes
	}
	reply(w, http.StatusOK, document)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has left.
}
