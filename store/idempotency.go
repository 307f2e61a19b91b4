package store

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
)

// keyIsFree keeps a repeated write from taking effect. A repeat that races the
// first cannot see its key yet: it waits on the primary key instead, and fails
// there as a whole.
const keyIsFree = `not exists (select from idempotency_keys where caller = @caller and key = @key)`

// withReceipt completes a mutation's clauses to one statement, which stores the
// reply under the write's key and says whether anything was saved.
func withReceipt(change statement, w Write, reply proto.Message, retention time.Duration) statement {
	change.args["caller"], change.args["key"] = w.Caller, w.Key
	if w.Key == "" {
		return statement{`with ` + change.sql + ` select exists (select from saved)`, change.args}
	}
	change.args["digest"], change.args["response"], change.args["retention"] = w.Digest, encoded{reply}, retention
	return statement{`with ` + change.sql + `,
		receipt as (
			insert into idempotency_keys (caller, key, digest, response, expire_time)
			select @caller, @key, @digest, @response, now() + @retention::interval from saved)
		select exists (select from saved)`, change.args}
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
