package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/grants"
	"berth.dev/berth/store"
)

// approver is a viewer who may approve releases. It is no step on the ladder of roles,
// so that being able to deploy or to administer never makes someone a reviewer.
const approver = "approver"

// Approves reports whether the caller is an approver in an environment.
func (c *Caller) Approves(environment *pb.Environment) bool {
	return slices.ContainsFunc(c.Grants, func(grant *pb.Grant) bool { return isApprover(grant) && grants.Reaches(grant, environment) })
}

// GrantsOf returns the caller's grants that have at least some role.
func (c *Caller) GrantsOf(least Role) []*pb.Grant {
	return slices.DeleteFunc(slices.Clone(c.Grants), func(grant *pb.Grant) bool { return roleOf(grant) < least })
}

// ApproverGrants returns the grants by which the caller may approve.
func (c *Caller) ApproverGrants() []*pb.Grant {
	return slices.DeleteFunc(slices.Clone(c.Grants), func(grant *pb.Grant) bool { return !isApprover(grant) })
}

func isApprover(grant *pb.Grant) bool { return grant.GetRole() == approver }

// CheckUnreviewed refuses all but an admin where releases need approvals. It guards
// the calls that could change what runs there with no review. what names one, as in "a shell".
func (c *Caller) CheckUnreviewed(environment *pb.Environment, what string) error {
	if environment.GetPolicy().GetRequiredApprovals() == 0 || c.RoleIn(environment) == Admin {
		return nil
	}
	return fmt.Errorf("%s %w; environment %q needs approvals, and %s would be a way round them, so it takes the role admin there",
		c.Actor, ErrDenied, names.ID(environment.GetName()), what)
}

func approving(_ context.Context, q question) (Role, error) {
	if !slices.ContainsFunc(q.caller.Grants, isApprover) {
		return None, q.deny("the role approver")
	}
	return None, nil
}

// releasing asks for a role in each environment that a request's release changes,
// and for viewer in each that it promotes from.
func releasing(least Role) rule {
	return func(ctx context.Context, q question) (Role, error) {
		if len(q.caller.GrantsOf(least)) == 0 {
			return None, q.deny("the role %s in each environment of the release", least)
		}
		request, hasRelease := q.request.(interface{ GetRelease() *pb.Release })
		if !hasRelease {
			return None, nil
		}
		held := map[string]Role{}
		require := func(app string, role Role) (err error) {
			// Validation refuses what is no name, and says more about it.
			if name, isName := names.ParseApp(app); isName && held[name.Environment] < role {
				held[name.Environment], err = q.require(ctx, role, name.Environment)
			}
			return err
		}
		changes := request.GetRelease().GetChanges()
		// It refuses a longer list too, whose environments need not all be looked up first.
		for _, change := range changes[:min(len(changes), spec.MaxChanges)] {
			if err := require(change.GetApp(), least); err != nil {
				return None, err
			}
			if err := require(change.GetPromote(), Viewer); err != nil {
				return None, err
			}
		}
		return None, nil
	}
}

// unreviewed is the rule of a deployer's call that could change what runs without a release.
func unreviewed(what string) rule {
	return func(ctx context.Context, q question) (Role, error) {
		role, err := q.require(ctx, Deployer, q.environment())
		if err != nil || role == Admin || !spec.IsPrintableASCII(q.environment()) {
			return role, err
		}
		environment, err := q.db.GetEnvironment(ctx, q.environment())
		if errors.Is(err, store.ErrNotFound) {
			return role, nil // The handler says so.
		}
		return role, cmp.Or(err, q.caller.CheckUnreviewed(environment, what))
	}
}

// runningTask lets any deployer run a job as it has been approved, but not with a revision of their choice.
func runningTask(ctx context.Context, q question) (Role, error) {
	if request, _ := q.request.(*pb.CreateTaskRequest); request.GetTask().GetJob() != "" && request.GetTask().GetRevision() == 0 {
		return q.require(ctx, Deployer, q.environment())
	}
	return unreviewed("a task with its own command or revision")(ctx, q)
}
