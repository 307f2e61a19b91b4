package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"berth.dev/berth/store/internal/pg"
)

// Write holds what every mutating call has in common.
type Write struct {
	Origin
	// Caller is the writer's lasting id. Idempotency keys are per caller.
	Caller string
	// Key is the idempotency key, if any, and Digest identifies the request that it was used for.
	Key    string
	Digest []byte
	// IfMatch, unless empty, lists the etags that the resource may have. "*" is any.
	IfMatch []string
	// IfAbsent demands that the resource does not exist.
	IfAbsent bool
	// AllowMissing turns ErrNotFound into a success that changes nothing.
	AllowMissing bool
	// ValidateOnly runs the write and rolls it back.
	ValidateOnly bool
}

// Result is the answer to a write.
type Result[T proto.Message] struct {
	Resource T
	// Replayed says that this is the answer to an earlier call with the same key.
	Replayed bool
}

// Resource is anything that has a name and an etag.
type Resource interface {
	proto.Message
	GetName() string
	GetEtag() string
	GetUpdateTime() *timestamppb.Timestamp
}

var errRolledBack = errors.New("validated only")

// write is the one write path. It repeats an attempt until that takes effect, fails
// for good, or turns out to have taken effect before. An attempt must store the
// write's key with its effect. If optimistic is set, the first has no transaction.
func write[T proto.Message](ctx context.Context, s *Store, w Write, optimistic bool, attempt func(ctx context.Context, tx pg.Querier) (T, error)) (_ Result[T], err error) {
	ctx, end := pg.TraceWrite(ctx)
	defer func() { end(err) }()
	return pg.Get(ctx, func(ctx context.Context) (result Result[T], err error) {
		for optimistic = optimistic && !w.ValidateOnly; ; optimistic = false {
			if optimistic {
				result.Resource, err = attempt(ctx, nil)
			} else {
				err = s.db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
					if result.Resource, err = attempt(ctx, tx); err == nil && w.ValidateOnly {
						return errRolledBack
					}
					return err
				})
			}
			if err == nil || errors.Is(err, errRolledBack) {
				s.feed.Announce()
				return result, nil
			}
			if pg.IsOutage(err) {
				return Result[T]{}, err
			}
			// Whatever went wrong may be the work of this same request's first try.
			if earlier, err := storedReply[T](ctx, s.db, w); err != nil || exists(earlier) {
				return Result[T]{Resource: earlier, Replayed: true}, err
			}
			if !pg.IsConflict(err) && pg.Violated(err) != "idempotency_key" {
				return Result[T]{}, err
			}
		}
	})
}

// decide applies a verb under the rules that all writes share. If the result
// differs from stored, it is stamped as a new write.
func decide[T Resource](w Write, name string, stored T, now time.Time, verb Verb[T]) (next T, changed bool, err error) {
	next, err = verb(stored)
	if w.AllowMissing && errors.Is(err, ErrNotFound) {
		next = blank[T]()
		set(next, "name", protoreflect.ValueOfString(name))
		return next, false, nil
	}
	if err == nil {
		err = w.CheckPreconditions(name, stored)
	}
	if err != nil || proto.Equal(stored, next) {
		return stored, false, err
	}
	if exists(next) {
		stamp(stored, next, name, now)
	}
	return next, true, nil
}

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

// CheckPreconditions holds the stored resource to the write's etags.
func (w Write) CheckPreconditions(name string, stored Resource) error {
	switch {
	case w.IfAbsent && exists(stored):
		return fmt.Errorf("%w: %s exists, and If-None-Match asks that it does not", ErrEtagMismatch, name)
	case len(w.IfMatch) == 0:
		return nil
	case !exists(stored):
		return fmt.Errorf("%w: %s does not exist; leave out the etag to create it", ErrEtagMismatch, name)
	case !slices.Contains(w.IfMatch, stored.GetEtag()) && !slices.Contains(w.IfMatch, "*"):
		return fmt.Errorf("%w: %s was written after this etag was read; get it again and redo the change", ErrEtagMismatch, name)
	}
	return nil
}

// stamp marks next as a new write.
func stamp(stored, next Resource, name string, now time.Time) {
	// Mirrors order writes by this time, so it rises even if the clock steps back.
	if last := stored.GetUpdateTime().AsTime(); !now.After(last) {
		now = last.Add(time.Microsecond)
	}
	set(next, "name", protoreflect.ValueOfString(name))
	set(next, "etag", protoreflect.ValueOfString(strings.ToLower(rand.Text()[:16])))
	set(next, "update_time", protoreflect.ValueOfMessage(timestamppb.New(now).ProtoReflect()))
	if !exists(stored) {
		set(next, "create_time", protoreflect.ValueOfMessage(timestamppb.New(now).ProtoReflect()))
	}
}

func set(message proto.Message, field protoreflect.Name, value protoreflect.Value) {
	m := message.ProtoReflect()
	m.Set(m.Descriptor().Fields().ByName(field), value)
}

func blank[T proto.Message]() (message T) {
	message, _ = message.ProtoReflect().Type().New().Interface().(T)
	return message
}

func exists(message proto.Message) bool { return message.ProtoReflect().IsValid() }
