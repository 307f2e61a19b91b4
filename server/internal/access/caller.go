// Package access knows who a caller is, what it may do, and how much of it.
package access

import (
	"slices"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec/grants"
)

// Role is what a caller may do in an environment. Each includes those before it.
type Role int

// The roles, from least to most.
const (
	None Role = iota
	Viewer
	Deployer
	Admin
)

var roleNames = []string{None: "none", Viewer: "viewer", Deployer: "deployer", Admin: "admin"}

func (r Role) String() string { return roleNames[r] }

func roleOf(grant *pb.Grant) Role {
	if isApprover(grant) || grant.GetRole() == auditor {
		return Viewer
	}
	return max(None, Role(slices.Index(roleNames, grant.GetRole())))
}

// Caller is whoever sent a valid token.
type Caller struct {
	// ID lasts across calls. Idempotency keys and limits are per ID.
	ID string
	// Actor is how the history names the caller.
	Actor  string
	Grants []*pb.Grant
	// Creators are those who issued its token, nearest first.
	Creators []*pb.Creator
	// Issued is zero unless the token is one that the database holds.
	Issued time.Time
	// Expiry is zero for a token that does not expire.
	Expiry time.Time
}

// RoleIn returns the caller's highest role in an environment.
func (c *Caller) RoleIn(environment *pb.Environment) Role {
	return c.highest(func(grant *pb.Grant) bool { return grants.Reaches(grant, environment) })
}

// RoleEverywhere returns the caller's highest role in "-".
func (c *Caller) RoleEverywhere() Role { return c.RoleIn(nil) }

// Visibility returns a test of whether the caller may see an environment, or
// nil if it may see all.
func (c *Caller) Visibility() func(*pb.Environment) bool {
	if c.RoleEverywhere() >= Viewer {
		return nil
	}
	return func(environment *pb.Environment) bool { return c.RoleIn(environment) >= Viewer }
}

func (c *Caller) highest(applies func(*pb.Grant) bool) (role Role) {
	for _, grant := range c.Grants {
		if applies(grant) {
			role = max(role, roleOf(grant))
		}
	}
	return role
}

func (c *Caller) syncs(cluster string) bool {
	return c.RoleEverywhere() == Admin || slices.ContainsFunc(c.Grants, func(grant *pb.Grant) bool {
		return grant.GetRole() == "reconciler" && grant.GetCluster() == cluster
	})
}

func dependsOnLabels(grant *pb.Grant) bool { return len(grants.Condition(grant)) > 0 }
