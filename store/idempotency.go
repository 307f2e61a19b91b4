package store

import (
	"bytes"
	"context"

	"google.golang.org/protobuf/proto"

	"berth.dev/berth/store/internal/pg"
)

// keepReply stores a write's key and reply, in tx unless that is nil. It is a
// conflict if the key is taken. A repeat that races the first try waits for it here.
func (s *Store) keepReply(ctx context.Context, tx pg.Querier, w Write, reply proto.Message) error {
	if w.Key == "" {
		return nil
	}
	return pg.MustAffect(ctx, s.readerIn(tx).q, pg.ErrConflict, `
		insert into idempotency_keys (caller, key, digest, response, expire_time) values ($1, $2, $3, $4, now() + $5::interval)
		on conflict do nothing`, w.Caller, w.Key, w.Digest, pg.Encode(reply), s.config.Retention)
}

// storedReply returns the reply that is stored under a write's key, or nil. It
// frees a key that has expired and is not yet pruned.
func storedReply[T proto.Message](ctx context.Context, q pg.Querier, w Write) (reply T, err error) {
	if w.Key == "" {
		return reply, nil
	}
	var digest, response []byte
	if err := q.QueryRow(ctx, `
		with expired as (delete from idempotency_keys where caller = $1 and key = $2 and expire_time <= now())
		select digest, response from idempotency_keys where caller = $1 and key = $2 and expire_time > now()`,
		w.Caller, w.Key).Scan(&digest, &response); err != nil {
		return reply, pg.IgnoreNoRows(err)
	}
	if !bytes.Equal(digest, w.Digest) {
		return reply, ErrKeyReused
	}
	reply = blank[T]()
	return reply, proto.Unmarshal(response, reply)
}
