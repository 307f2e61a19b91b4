package admin

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

type tokens struct {
	pb.UnimplementedTokensServer
	store *store.Store
	auth  *access.Authenticator
}

func (s *tokens) CreateToken(ctx context.Context, request *pb.CreateTokenRequest) (*pb.Token, error) {
	blank := new(pb.Token)
	if ttl := request.GetToken().GetTtl(); ttl != nil {
		blank.ExpireTime = timestamppb.New(time.Now().Add(ttl.AsDuration()))
	}
	known, err := s.store.AllEnvironments(ctx)
	if err != nil {
		return nil, err
	}
	id := "t" + strings.ToLower(rand.Text()[:11])
	secret, hash := access.NewSecret()
	return rpc.Commit(ctx, request, "", func(w store.Write) (store.Result[*pb.Token], error) {
		result, err := s.store.WriteToken(ctx, w, id, hash, func(stored *pb.Token) (*pb.Token, error) {
			token, err := rpc.Creating(blank, request.GetToken())(stored)
			if err != nil {
				return nil, err
			}
			return token, gate.CallOf(ctx).Caller.Issue(token, known)
		})
		// Added only now, or it would be stored with the key's reply.
		if err == nil && !result.Replayed && !w.ValidateOnly {
			result.Resource.Secret = secret
		}
		return result, err
	})
}

func (s *tokens) GetToken(ctx context.Context, request *pb.GetTokenRequest) (*pb.Token, error) {
	known, err := s.store.AllEnvironments(ctx)
	if err != nil {
		return nil, err
	}
	token, err := s.store.GetToken(ctx, request.GetTokenId())
	if err == nil && !gate.CallOf(ctx).Caller.Audits(known, token.GetGrants()...) {
		return nil, store.NotFound(token.GetName())
	}
	return token, err
}

func (s *tokens) ListTokens(ctx context.Context, request *pb.ListTokensRequest) (*pb.ListTokensResponse, error) {
	known, err := s.store.AllEnvironments(ctx)
	if err != nil {
		return nil, err
	}
	caller := gate.CallOf(ctx).Caller
	page, err := s.store.ListTokens(ctx, func(token *pb.Token) bool { return caller.Audits(known, token.GetGrants()...) }, rpc.Page(request))
	return &pb.ListTokensResponse{Tokens: page.Items, NextPageToken: page.NextToken}, err
}

func (s *tokens) RevokeToken(ctx context.Context, request *pb.RevokeTokenRequest) (*pb.Token, error) {
	caller, name := gate.CallOf(ctx).Caller, names.Token(request.GetTokenId())
	return revoke(ctx, s, request, func(all []*pb.Token, known access.Environments) (*pb.Token, []*pb.Token, error) {
		i := slices.IndexFunc(all, func(token *pb.Token) bool { return token.GetName() == name })
		switch {
		case i < 0 && request.GetAllowMissing():
			return &pb.Token{Name: name}, nil, nil
		case i < 0:
			return nil, nil, store.NotFound(name)
		case !caller.Administers(known, all[i].GetGrants()...):
			return nil, nil, caller.Deny("the role admin wherever the token's grants hold")
		case request.GetCascade():
			return all[i], append(issuedBy(name, all), all[i]), nil
		default:
			return all[i], all[i : i+1], nil
		}
	})
}

func (s *tokens) RevokeIssuedTokens(ctx context.Context, request *pb.RevokeIssuedTokensRequest) (*pb.RevokeIssuedTokensResponse, error) {
	caller := gate.CallOf(ctx).Caller
	return revoke(ctx, s, request, func(all []*pb.Token, known access.Environments) (*pb.RevokeIssuedTokensResponse, []*pb.Token, error) {
		reply := new(pb.RevokeIssuedTokensResponse)
		for _, token := range issuedBy(request.GetCreator(), all) {
			if caller.Administers(known, token.GetGrants()...) {
				reply.Tokens = append(reply.Tokens, token)
			} else {
				reply.Remaining++
			}
		}
		return reply, reply.GetTokens(), nil
	})
}

// issuedBy returns the tokens that come from a creator, even through tokens that have been revoked since.
func issuedBy(creator string, all []*pb.Token) []*pb.Token {
	return slices.DeleteFunc(slices.Clone(all), func(token *pb.Token) bool {
		return !slices.ContainsFunc(token.GetCreators(), func(c *pb.Creator) bool { return c.GetId() == creator || c.GetActor() == creator })
	})
}

func revoke[T proto.Message](ctx context.Context, s *tokens, request rpc.WriteRequest, choose func([]*pb.Token, access.Environments) (T, []*pb.Token, error)) (none T, _ error) {
	defer s.auth.Forget()
	known, err := s.store.AllEnvironments(ctx)
	if err != nil {
		return none, err
	}
	return rpc.Commit(ctx, request, "", func(w store.Write) (store.Result[T], error) {
		return store.RevokeTokens(ctx, s.store, w, func(all []*pb.Token) (T, []*pb.Token, error) {
			reply, revoked, err := choose(all, known)
			if one, isOne := proto.Message(reply).(*pb.Token); isOne && len(revoked) > 0 {
				err = w.CheckPreconditions(one.GetName(), one)
			}
			return reply, revoked, err
		})
	})
}
