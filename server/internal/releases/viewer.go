package releases

import (
	"context"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle/release"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/store"
)

// viewer knows a caller's rights in the environments of some releases.
type viewer struct {
	caller       *access.Caller
	environments map[string]*pb.Environment
}

func newViewer(ctx context.Context, read store.Reader, releases ...*pb.Release) (v viewer, err error) {
	var ids []string
	for _, r := range releases {
		for _, c := range r.GetChanges() {
			ids = append(ids, names.EnvironmentOf(c.GetApp()), names.EnvironmentOf(c.GetPromote()))
		}
	}
	slices.Sort(ids)
	v.caller = gate.CallOf(ctx).Caller
	v.environments, err = read.EnvironmentsByID(ctx, slices.Compact(ids))
	return v, err
}

// environment returns nil for one that is gone or is younger than the release. Its id
// may have passed to another team, so only a role in all environments then counts.
func (v viewer) environment(r *pb.Release, id string) *pb.Environment {
	if found := v.environments[id]; r.GetCreateTime() == nil || !found.GetCreateTime().AsTime().After(r.GetCreateTime().AsTime()) {
		return found
	}
	return nil
}

func (v viewer) sight(r *pb.Release) func(id string) release.Sight {
	return func(id string) release.Sight {
		switch environment := v.environment(r, id); {
		case v.caller.RoleIn(environment) >= access.Deployer, v.caller.Approves(environment):
			return release.Whole
		case v.caller.RoleIn(environment) >= access.Viewer:
			return release.Redacted
		default:
			return release.Nothing
		}
	}
}

func (v viewer) sees(r *pb.Release) bool {
	return slices.ContainsFunc(release.Environments(r), func(id string) bool { return v.sight(r)(id) > release.Nothing })
}

// require asks for a role in each of a release's environments. Its refusal names none, as the caller may not know them all.
func (v viewer) require(r *pb.Release, least access.Role) error {
	if slices.ContainsFunc(release.Environments(r), func(id string) bool { return v.caller.RoleIn(v.environment(r, id)) < least }) {
		return v.caller.Deny("the role %s in each environment of the release", least)
	}
	return nil
}

// approves returns the environments for which the caller may approve a release. If
// any ask for approvals, only those count, so that an approver of staging has no say in production.
func (v viewer) approves(r *pb.Release) ([]string, error) {
	var ids []string
	for _, review := range r.GetReviews() {
		ids = append(ids, review.GetEnvironment())
	}
	if ids == nil {
		ids = release.Environments(r)
	}
	if ids = slices.DeleteFunc(ids, func(id string) bool { return !v.caller.Approves(v.environment(r, id)) }); len(ids) == 0 {
		return nil, v.caller.Deny("the role approver in an environment where the release needs approval")
	}
	return ids, nil
}
