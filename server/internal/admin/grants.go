package admin

import (
	"context"
	"maps"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec/grants"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

// ListGrants shows an auditor of one environment everyone who can reach it, admins of all included, and none of their other grants.
func (s *tokens) ListGrants(ctx context.Context, request *pb.ListGrantsRequest) (*pb.ListGrantsResponse, error) {
	known, err := s.store.AllEnvironments(ctx)
	if err != nil {
		return nil, err
	}
	shown, err := shownGrants(gate.CallOf(ctx).Caller, known, request.GetEnvironment())
	if err != nil {
		return nil, err
	}
	page, err := s.store.ListTokens(ctx, func(token *pb.Token) bool { return slices.ContainsFunc(token.GetGrants(), shown) }, rpc.Page(request))
	holders := holdersOf(page.Items)
	if request.GetPageToken() == "" {
		holders = append(s.auth.Rules(), holders...)
	}
	holders = slices.DeleteFunc(holders, func(holder *pb.Holder) bool {
		holder.Grants = slices.DeleteFunc(slices.Clone(holder.GetGrants()), func(grant *pb.Grant) bool { return !shown(grant) })
		return len(holder.GetGrants()) == 0
	})
	return &pb.ListGrantsResponse{Holders: holders, NextPageToken: page.NextToken}, err
}

// shownGrants returns the test of whether a grant belongs in a caller's list, for one environment or for all.
func shownGrants(caller *access.Caller, known access.Environments, id string) (func(*pb.Grant) bool, error) {
	if id == "" || id == names.All {
		audited := slices.DeleteFunc(slices.Collect(maps.Values(known)), func(e *pb.Environment) bool { return !caller.AuditsIn(e) })
		return func(grant *pb.Grant) bool {
			return caller.Audits(known, grant) || slices.ContainsFunc(audited, func(e *pb.Environment) bool { return grants.Reaches(grant, e) })
		}, nil
	}
	switch environment := known[id]; {
	case !caller.AuditsIn(environment):
		return nil, caller.Deny("the role admin or auditor in environment %q", id)
	case environment == nil:
		return nil, store.NotFound(names.Environment(id))
	default:
		return func(grant *pb.Grant) bool { return grants.Reaches(grant, environment) }, nil
	}
}

func holdersOf(tokens []*pb.Token) (holders []*pb.Holder) {
	for _, token := range tokens {
		holders = append(holders, &pb.Holder{
			Name: token.GetName(), DisplayName: token.GetDisplayName(), Grants: token.GetGrants(),
			Creator: token.GetCreator(), ExpireTime: token.GetExpireTime(), LastUseTime: token.GetLastUseTime(),
		})
	}
	return holders
}
