package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/server/oidc"
	"berth.dev/berth/store"
)

// ErrUnauthenticated is wrapped by the error for a token that is missing or no good.
var ErrUnauthenticated = errors.New(`send a valid token as "Authorization: Bearer TOKEN"`)

const (
	// secretPrefix lets secret scanners, and the server, know a token of Berth's.
	secretPrefix = "berth_"
	// trustFor is how long a token that was good is not looked up again, and so
	// how long another server may take to hear of its revocation.
	trustFor = 2 * time.Second
)

// NewSecret returns a token's secret, and the hash to store. With 260 random
// bits it cannot be guessed from that, so the hash need not be slow.
func NewSecret() (secret string, hash []byte) {
	secret = secretPrefix + strings.ToLower(rand.Text()+rand.Text())
	sum := sha256.Sum256([]byte(secret))
	return secret, sum[:]
}

// Authenticator turns tokens into callers.
type Authenticator struct {
	db        *store.Store
	issuers   *oidc.Verifier
	open      bool
	adminHash [sha256.Size]byte
	known     *lru.Cache[[sha256.Size]byte, sighting]
}

type sighting struct {
	caller *Caller
	at     time.Time
}

// NewAuthenticator returns an authenticator. With no admin token, it lets everyone in.
func NewAuthenticator(db *store.Store, issuers *oidc.Verifier, adminToken string) *Authenticator {
	known, _ := lru.New[[sha256.Size]byte, sighting](10_000) // Only a size below 1 fails.
	return &Authenticator{db: db, issuers: issuers, open: adminToken == "", adminHash: sha256.Sum256([]byte(adminToken)), known: known}
}

var (
	adminOfAll = []*pb.Grant{{Role: Admin.String(), Environment: names.All}}
	admin      = &Caller{ID: "admin", Actor: "admin", Grants: adminOfAll}
	anonymous  = &Caller{ID: "anonymous", Actor: "anonymous", Grants: adminOfAll}
)

// Authenticate returns the caller that a bearer token stands for.
func (a *Authenticator) Authenticate(ctx context.Context, token string) (*Caller, error) {
	// Comparing hashes hides the admin token's length too.
	hash := sha256.Sum256([]byte(token))
	switch {
	// An open server honours its own tokens, so that roles can be tried on it.
	case a.open && !strings.HasPrefix(token, secretPrefix):
		return anonymous, nil
	case token == "":
		return nil, ErrUnauthenticated
	case subtle.ConstantTimeCompare(hash[:], a.adminHash[:]) == 1:
		return admin, nil
	}
	seen, ok := a.known.Get(hash)
	if !ok || time.Since(seen.at) > trustFor {
		var err error
		seen.at = time.Now()
		if seen.caller, err = a.identify(ctx, token, hash[:]); a.open && errors.Is(err, ErrUnauthenticated) {
			return anonymous, nil
		} else if err != nil {
			return nil, err
		}
		a.known.Add(hash, seen)
	}
	return seen.caller, seen.caller.CheckExpiry()
}

// Forget has every token looked up afresh, so that this server refuses a revoked one at once.
func (a *Authenticator) Forget() { a.known.Purge() }

// Rules returns the grants that people get by signing in.
func (a *Authenticator) Rules() []*pb.Holder { return a.issuers.Rules() }

func (a *Authenticator) identify(ctx context.Context, secret string, hash []byte) (*Caller, error) {
	if a.issuers != nil && !strings.HasPrefix(secret, secretPrefix) {
		identity, err := a.issuers.Verify(ctx, secret)
		if errors.Is(err, oidc.ErrInvalid) {
			err = fmt.Errorf("%w; %w", err, ErrUnauthenticated)
		}
		return &Caller{ID: identity.ID, Actor: identity.Actor, Grants: identity.Grants, Expiry: identity.Expiry}, err
	}
	token, err := a.db.UseToken(ctx, hash)
	if err != nil {
		return nil, err
	}
	if token == nil {
		return nil, fmt.Errorf("the token is unknown or was revoked; %w", ErrUnauthenticated)
	}
	caller := &Caller{ID: token.GetName(), Actor: token.GetDisplayName() + " (" + token.GetName() + ")", Grants: token.GetGrants()}
	caller.Issued, caller.Creators = token.GetCreateTime().AsTime(), token.GetCreators()
	if token.GetExpireTime() != nil {
		caller.Expiry = token.GetExpireTime().AsTime()
	}
	return caller, nil
}

// CheckExpiry fails once the caller's token has expired.
func (c *Caller) CheckExpiry() error {
	if !c.Expiry.IsZero() && !time.Now().Before(c.Expiry) {
		return fmt.Errorf("the token expired at %s; %w", c.Expiry.UTC().Format(time.RFC3339), ErrUnauthenticated)
	}
	return nil
}
