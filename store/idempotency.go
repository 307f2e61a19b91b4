package store

import (
	"bytes"
	"context"
	"errors"
	"maps"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
)

// keyIsFree keeps a repeated write from taking effect. A repeat that races the
// first cannot see its key yet: it waits on the primary key instead, and fails
// there as a whole.
const keyIsFree = `not exists (select from idempotency_keys where caller = @caller and key = @key)`

// saveWithReceipt runs a statement that is guarded by keyIsFree and returns a row
// if it took effect. If it did, the write's key and reply are kept in the same step.
func (s *Store) saveWithReceipt(ctx context.Context, tx querier, change statement, w Write, reply proto.Message) (saved bool, err error) {
	args := pgx.NamedArgs{
		"caller": w.Caller, "key": w.Key, "digest": w.Digest,
		"response": encoded{reply}, "retention": s.config.Retention,
	}
	maps.Copy(args, change.args)
	err = s.via(tx).QueryRow(ctx, `
		with saved as (`+change.sql+`),
		receipt as (
			insert into idempotency_keys (caller, key, digest, response, expire_time)
			select @caller, @key, @digest, @response, now() + @retention::interval from saved where @key <> '')
		select exists (select from saved)`, args).Scan(&saved)
	return saved, err
}

// keepReply keeps a write's key and reply, and nothing else.
func (s *Store) keepReply(ctx context.Context, tx querier, w Write, reply proto.Message) (saved bool, err error) {
	if w.Key == "" {
		return true, nil
	}
	return s.saveWithReceipt(ctx, tx, statement{sql: `select where ` + keyIsFree}, w, reply)
}

// recall returns the reply that is stored under a write's key, or nil. It frees
// a key that has expired and is not yet pruned.
func recall[T proto.Message](ctx context.Context, q querier, w Write) (reply T, err error) {
	if w.Key == "" {
		return reply, nil
	}
	var digest, response []byte
	err = q.QueryRow(ctx, `
		with expired as (delete from idempotency_keys where caller = $1 and key = $2 and expire_time <= now())
		select digest, response from idempotency_keys where caller = $1 and key = $2 and expire_time > now()`,
		w.Caller, w.Key).Scan(&digest, &response)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return reply, nil
	case err != nil:
		return reply, err
	case !bytes.Equal(digest, w.Digest):
		return reply, ErrKeyReused
	}
	reply = blank[T]()
	return reply, proto.Unmarshal(response, reply)
}
