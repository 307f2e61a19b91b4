package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/grants"
	"berth.dev/berth/store/internal/pg"
)

// lockTokensSQL makes all writes to tokens take turns, so that a token which is being
// revoked with all that it issued cannot issue one more meanwhile. It ignores its argument.
const lockTokensSQL = `select pg_advisory_xact_lock(hashtextextended('berth tokens', 0)), $1::text`

// maxDelegatedTokens bounds the tokens that come from one admin of an environment.
const maxDelegatedTokens = 500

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
		lock:  lockTokensSQL, after: tokenWritten,
	}
}

// GetToken returns a token.
func (s *Store) GetToken(ctx context.Context, id string) (*pb.Token, error) {
	return s.tokens(nil).get(ctx, id)
}

// ListTokens returns the tokens that pass a test, ordered by id.
func (s *Store) ListTokens(ctx context.Context, wanted func(*pb.Token) bool, request PageRequest) (Page[*pb.Token], error) {
	all, err := s.AllTokens(ctx)
	if err != nil {
		return Page[*pb.Token]{}, err
	}
	all = slices.DeleteFunc(all, func(token *pb.Token) bool { return !wanted(token) })
	return s.tokens(nil).list(ctx, request, pg.Column(all, func(token *pb.Token) string { return names.ID(token.GetName()) }))
}

// AllTokens returns every token, without its last use.
func (r Reader) AllTokens(ctx context.Context) ([]*pb.Token, error) {
	return pg.Get(ctx, func(ctx context.Context) ([]*pb.Token, error) {
		return messages[*pb.Token](ctx, r.q, `select resource from tokens order by id`)
	})
}

// WriteToken applies a verb to a token. If that creates it, secretHash is what finds it from then on.
func (s *Store) WriteToken(ctx context.Context, w Write, id string, secretHash []byte, verb Verb[*pb.Token]) (Result[*pb.Token], error) {
	return s.tokens(secretHash).write(ctx, w, id, verb)
}

// tokenWritten checks a new token's creator, and notes which environments the event of a write concerns.
func tokenWritten(ctx context.Context, tx pg.Querier, _ Write, stored, next *pb.Token) error {
	if err := checkCreator(ctx, tx, next.GetCreators()); err != nil {
		return err
	}
	token := cmp.Or(next, stored)
	reach, err := reachOf(ctx, tx, token)
	if err == nil {
		_, err = tx.Exec(ctx, `
			update events set reach = $2 where position = (select max(position) from events where resource = $1 and type <> 'WRITE_REFUSED')`, token.GetName(), reach)
	}
	return err
}

// RecordOfToken is [Store.Record] for an event about a token, which need not exist.
func (s *Store) RecordOfToken(ctx context.Context, origin Origin, event *pb.Event, token *pb.Token) error {
	return s.db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		reach, err := reachOf(ctx, tx, token)
		if err == nil {
			err = record(ctx, tx, origin.sign(time.Now(), event))
		}
		if err == nil {
			_, err = tx.Exec(ctx, `update events set reach = $3 where resource = $1 and id = $2`, event.GetResource(), event.GetId(), reach)
		}
		return err
	})
}

// reachOf returns the environments that an auditor must all hold to see a token's events. It is nil if only the platform's may.
func reachOf(ctx context.Context, tx pg.Querier, token *pb.Token) (reach []string, _ error) {
	if slices.ContainsFunc(token.GetGrants(), func(g *pb.Grant) bool { return g.GetEnvironment() == names.All || g.GetCluster() != "" }) {
		return nil, nil
	}
	environments, err := Reader{q: tx}.AllEnvironments(ctx)
	for id, environment := range environments {
		if environment.GetPreview() == nil && slices.ContainsFunc(token.GetGrants(), func(g *pb.Grant) bool { return grants.Reaches(g, environment) }) {
			reach = append(reach, id)
		}
	}
	return reach, err
}

// checkCreator refuses a token from one that has been revoked, which a server goes on trusting for a moment.
func checkCreator(ctx context.Context, tx pg.Querier, creators []*pb.Creator) error {
	if len(creators) == 0 {
		return nil
	}
	if id, isToken := strings.CutPrefix(creators[0].GetId(), names.Token("")); isToken {
		if err := pg.MustAffect(ctx, tx, ErrRevoked, `select from tokens where id = $1`, id); err != nil {
			return err
		}
	}
	delegator := grants.Delegator(creators)
	if delegator == "" {
		return nil
	}
	all, err := Reader{q: tx}.AllTokens(ctx)
	if len(slices.DeleteFunc(all, func(token *pb.Token) bool { return grants.Delegator(token.GetCreators()) != delegator })) > maxDelegatedTokens {
		return fmt.Errorf("%w: an environment's admin may have issued %d tokens; revoke those that have expired", spec.ErrPolicy, maxDelegatedTokens)
	}
	return err
}

// RevokeTokens revokes the tokens that choose picks among all, and answers with its reply. It may be called more than once.
func RevokeTokens[T proto.Message](ctx context.Context, s *Store, w Write, choose func(all []*pb.Token) (reply T, revoked []*pb.Token, _ error)) (Result[T], error) {
	return write(ctx, s, w, false, func(ctx context.Context, tx pg.Querier) (none T, _ error) {
		if _, err := tx.Exec(ctx, lockTokensSQL, ""); err != nil {
			return none, err
		}
		all, err := Reader{q: tx}.AllTokens(ctx)
		if err != nil {
			return none, err
		}
		reply, revoked, err := choose(all)
		for _, token := range revoked {
			if err == nil {
				_, err = s.tokens(nil).apply(ctx, tx, Write{Origin: w.Origin}, names.ID(token.GetName()), func(*pb.Token) (*pb.Token, error) { return nil, nil })
			}
		}
		if err != nil {
			return none, err
		}
		return reply, s.keepReply(ctx, tx, w, reply)
	})
}

// UseToken returns the token whose secret has a hash, or nil, and notes its use.
func (s *Store) UseToken(ctx context.Context, secretHash []byte) (*pb.Token, error) {
	tokens, err := pg.Get(ctx, func(ctx context.Context) ([]*pb.Token, error) { return s.tokenUses.Do(ctx, nil, secretHash) })
	if err != nil {
		return nil, err
	}
	return tokens[0], nil
}

// useTokens is batched, so that a flood of guesses takes two connections and not the pool.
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
