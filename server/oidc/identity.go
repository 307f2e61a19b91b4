package oidc

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// Identity is the caller that a token stands for.
type Identity struct {
	// ID is the same for all tokens of one subject at one issuer, and for no others.
	ID string
	// Actor names the caller to people, as "USER (issuers/NAME)".
	Actor string
	// Grants are those of every rule that the token meets. There may be none.
	Grants []*pb.Grant
	// Expiry is when the token stops being valid.
	Expiry time.Time
}

func (c issuerConfig) identify(claims claims, expiry time.Time) Identity {
	identity := Identity{
		// Hashed, as a subject may be of any length and hold what a database cannot.
		ID:     fmt.Sprintf("issuers/%s/%x", c.name, sha256.Sum256([]byte(claims.first("sub")))),
		Actor:  fmt.Sprintf("%s (issuers/%s)", printable(c.username(claims)), c.name),
		Expiry: expiry,
	}
	for _, rule := range c.rules {
		if !rule.matches(claims, c.groupsClaim) {
			continue
		}
		for _, grant := range rule.grants {
			if !slices.ContainsFunc(identity.Grants, func(held *pb.Grant) bool { return proto.Equal(held, grant) }) {
				identity.Grants = append(identity.Grants, proto.CloneOf(grant))
			}
		}
	}
	return identity
}

func (c issuerConfig) username(claims claims) string {
	var name string
	switch verified, handle := claims.emailVerified(), claims.first("preferred_username"); {
	case c.usernameClaim == "email" && verified == "false":
	case c.usernameClaim != "":
		name = claims.first(c.usernameClaim)
	case verified == "true":
		name = claims.first("email")
	// Entra's subjects mean nothing to people. But where an issuer verifies
	// addresses, a name that users choose must not pass for one.
	case claims.first("email_verified") == "" || !strings.Contains(handle, "@"):
		name = handle
	}
	return cmp.Or(name, claims.first("sub"))
}

func printable(name string) string {
	const most = 200
	name = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, name)
	if len(name) > most {
		return strings.ToValidUTF8(name[:most], "") + "…"
	}
	return name
}
