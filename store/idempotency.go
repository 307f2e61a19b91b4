package store

import (
	"bytes"
	"context"
	"errors"
	"maps"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
)

// receipt is what is kept of a write, beside its reply, to recognise a repeat.
// One with no key is not kept.
type receipt struct {
	caller, key string
	digest      []byte
}

// keyIsFree keeps a repeated write from taking effect. A repeat that races the
// first cannot see its key yet: it waits on the primary key instead, and fails
// there as a whole.
const keyIsFree = `not exists (select from idempotency_keys where caller = @caller and key = @key)`

// saveWithReceipt runs a statement that is guarded by keyIsFree and returns a row
// if it took effect. If it did, the receipt is kept in the same step.
func (s *Store) saveWithReceipt(ctx context.Context, tx querier, change statement, receipt receipt, reply proto.Message) (saved bool, err error) {
	args := pgx.NamedArgs{
		"caller": receipt.caller, "key": receipt.key, "digest": receipt.digest,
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

// keepNoOp keeps the receipt of a write that changed nothing. Repeated after
// someone else's write, it would no longer be a no-op.
func (s *Store) keepNoOp(ctx context.Context, tx querier, receipt receipt, reply proto.Message) (saved bool, err error) {
	if receipt.key == "" {
		return true, nil
	}
	return s.saveWithReceipt(ctx, tx, statement{sql: `select where ` + keyIsFree}, receipt, reply)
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
