package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// GitHub Actions sets these variables in a job that may have ID tokens.
const (
	urlVariable   = "ACTIONS_ID_TOKEN_REQUEST_URL"
	tokenVariable = "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
)

// GitHubJob keeps a fresh ID token for a job of GitHub Actions. One lasts five
// minutes, which is less than a rollout may take.
//
// The audience never comes from the server, which could then ask for a token
// that is good somewhere else, such as at a cloud provider.
type GitHubJob struct {
	audience string

	mu     sync.Mutex
	token  string
	claims jwt.Claims
}

// NewGitHubJob returns a source of tokens for an audience.
func NewGitHubJob(audience string) (*GitHubJob, error) {
	if os.Getenv(urlVariable) == "" {
		return nil, errors.New("works only in a job of GitHub Actions that has permissions: {id-token: write}")
	}
	return &GitHubJob{audience: audience}, nil
}

// ContinueGitHubJob returns a source that starts with a token that the job
// fetched itself. It reports false if the token cannot be such a one.
func ContinueGitHubJob(token string) (*GitHubJob, bool) {
	claims, err := claimsOf(token)
	if err != nil || len(claims.Audience) != 1 || os.Getenv(urlVariable) == "" {
		return nil, false
	}
	return &GitHubJob{audience: claims.Audience[0], token: token, claims: claims}, true
}

// Token returns the present token, after renewing it if it is about to expire.
func (j *GitHubJob) Token(ctx context.Context) (string, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	left := time.Until(j.claims.Expiry.Time())
	if left > RenewEarly {
		return j.token, nil
	}
	token, claims, err := j.fetch(ctx)
	switch {
	case err != nil && left <= 0:
		return "", fmt.Errorf("ask GitHub Actions for an ID token: %w", err)
	case err != nil: // The present token still works, and the next call tries again.
	// A token from another issuer is not the job's, and replacing it would change who the caller is.
	case j.token == "" || claims.Issuer == j.claims.Issuer && claims.Subject == j.claims.Subject:
		j.token, j.claims = token, claims
	}
	return j.token, nil
}

func (j *GitHubJob) fetch(ctx context.Context) (token string, claims jwt.Claims, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, os.Getenv(urlVariable), nil)
	if err != nil {
		return "", claims, err
	}
	request.URL.RawQuery += "&audience=" + url.QueryEscape(j.audience)
	request.Header.Set("Authorization", "Bearer "+os.Getenv(tokenVariable))
	response, err := newHTTPClient(nil).Do(request)
	if err != nil {
		return "", claims, err
	}
	defer response.Body.Close()
	var answer struct{ Value string }
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&answer) != nil {
		return "", claims, fmt.Errorf("it answered %s, with no token", response.Status)
	}
	claims, err = claimsOf(answer.Value)
	return answer.Value, claims, err
}

// claimsOf does not check the signature. That is the server's job.
func claimsOf(token string) (claims jwt.Claims, _ error) {
	parsed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.RS256})
	if err == nil {
		err = parsed.UnsafeClaimsWithoutVerification(&claims)
	}
	return claims, err
}
