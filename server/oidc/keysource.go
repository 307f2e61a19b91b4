package oidc

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"berth.dev/berth/internal/loopback"
)

const maxResponseBytes = 1 << 20

// keySource downloads an issuer's signing keys, for one caller at a time.
type keySource struct {
	issuerURL string
	keysURL   string // empty until discovered
	client    *http.Client
}

func newKeySource(issuerURL, caFile string) (*keySource, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Fetches are rare, and one on a connection that has died would only time out.
	transport.DisableKeepAlives = true
	if caFile != "" {
		certificates, err := os.ReadFile(caFile)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("%s holds no certificate; give a PEM file", caFile)
		}
	}
	return &keySource{issuerURL: issuerURL, client: &http.Client{Transport: guard{transport}}}, nil
}

func (s *keySource) fetch(ctx context.Context) (keys []jose.JSONWebKey, err error) {
	if s.keysURL == "" {
		if s.keysURL, err = s.discover(ctx); err != nil {
			return nil, fmt.Errorf("discovery: %w", err)
		}
	}
	if keys, err = s.download(ctx); err != nil {
		s.keysURL = "" // The keys may have moved.
	}
	return keys, err
}

func (s *keySource) discover(ctx context.Context) (keysURL string, err error) {
	provider, err := gooidc.NewProvider(gooidc.ClientContext(ctx, s.client), s.issuerURL)
	if err != nil {
		return "", err
	}
	var metadata gooidc.ProviderConfig
	err = provider.Claims(&metadata)
	return metadata.JWKSURL, err
}

func (s *keySource) download(ctx context.Context) ([]jose.JSONWebKey, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.keysURL, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", s.keysURL, response.Status)
	}
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(response.Body).Decode(&set); err != nil {
		return nil, fmt.Errorf("read %s: %w", s.keysURL, err)
	}
	var keys []jose.JSONWebKey
	for _, data := range set.Keys {
		// A key of a type that we do not know must not spoil the rest.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(data) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s lists no public signing key", s.keysURL)
	}
	return keys, nil
}

// guard holds every request, redirected ones too, to a secure URL and a bounded answer.
type guard struct{ next http.RoundTripper }

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if !loopback.IsSecureURL(request.URL.String()) {
		return nil, errors.New("keys are fetched only over https, or http on loopback")
	}
	response, err := g.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	}
	return response, err
}
