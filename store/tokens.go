package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store/internal/pg"
)

func (s *Store) tokens(secretHash []byte) table[*pb.Token] {
	return table[*pb.Token]{
		store: s, name: "tokens", collection: "tokens", columns: "resource, last_use_time",
		scan: func(row pgx.Row) (token *pb.Token, err error) {
			var lastUse *time.Time
			if err = row.Scan(pg.Decode(&token), &lastUse); err == nil && lastUse != nil {
				token.LastUseTime = timestamppb.New(*lastUse)
			}
			return token, err
		},
		fixed: func(*pb.Token) pgx.NamedArgs { return pgx.NamedArgs{"secret_hash": secretHash} },
	}
}

// GetToken returns a token.
func (s *Store) GetToken(ctx context.Context, id string) (*pb.Token, error) {
	return s.tokens(nil).get(ctx, id)
}

// ListTokens returns tokens, ordered by id.
func (s *Store) ListTokens(ctx context.Context, request PageRequest) (Page[*pb.Token], error) {
	return s.tokens(nil).list(ctx, request, nil)
}

// WriteToken applies a verb to a token. If that creates it, secretHash is what finds it from then on.
func (s *Store) WriteToken(ctx context.Context, w Write, id string, secretHash []byte, verb Verb[*pb.Token]) (Result[*pb.Token], error) {
	return s.tokens(secretHash).write(ctx, w, id, verb)
}

// UseToken returns the token whose secret has a hash, or nil, and notes its use.
func (s *Store) UseToken(ctx context.Context, secretHash []byte) (*pb.Token, error) {
	tokens, err := pg.Get(ctx, func(ctx context.Context) ([]*pb.Token, error) { return s.tokenUses.Do(ctx, nil, secretHash) })
	if err != nil {
		return nil, err
	}
	return tokens[0], nil
}

// useTokens is batched, so that a flood of guesses takes one connection and not the pool.
func useTokens(ctx context.Context, q pg.Querier, hashes [][]byte) ([]*pb.Token, error) {
	rows, _ := q.Query(ctx, `
		with used as (
			update tokens set last_use_time = now() where id in (
				select id from tokens
				where secret_hash = any ($1) and coalesce(last_use_time < now() - interval '1 minute', true)
				for no key update skip locked))
		select (select resource from tokens where secret_hash = w.hash)
		from unnest($1::bytea[]) with ordinality as w (hash, n) order by n`, hashes)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*pb.Token, error) { return pg.Message[*pb.Token](row) })
}
