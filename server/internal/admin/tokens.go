package admin

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/server/internal/access"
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
	id := "t" + strings.ToLower(rand.Text()[:11])
	secret, hash := access.NewSecret()
	return rpc.Commit(ctx, request, "", func(w store.Write) (store.Result[*pb.Token], error) {
		result, err := s.store.WriteToken(ctx, w, id, hash, rpc.Creating(blank, request.GetToken()))
		// Added only now, or it would be stored with the key's reply.
		if err == nil && !result.Replayed && !w.ValidateOnly {
			result.Resource.Secret = secret
		}
		return result, err
	})
}

func (s *tokens) GetToken(ctx context.Context, request *pb.GetTokenRequest) (*pb.Token, error) {
	return s.store.GetToken(ctx, request.GetTokenId())
}

func (s *tokens) ListTokens(ctx context.Context, request *pb.ListTokensRequest) (*pb.ListTokensResponse, error) {
	page, err := s.store.ListTokens(ctx, rpc.Page(request))
	return &pb.ListTokensResponse{Tokens: page.Items, NextPageToken: page.NextToken}, err
}

func (s *tokens) RevokeToken(ctx context.Context, request *pb.RevokeTokenRequest) (*pb.Token, error) {
	defer s.auth.Forget()
	id := request.GetTokenId()
	return rpc.Commit(ctx, request, "", func(w store.Write) (store.Result[*pb.Token], error) {
		return s.store.WriteToken(ctx, w, id, nil, rpc.Existing(names.Token(id), rpc.Removing[*pb.Token]))
	})
}
