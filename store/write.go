package store

import (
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

// mutation is one verb aimed at one resource. The write path calls decide and
// then save, and starts again if another writer got in between. On a try with
// no lock there is no transaction, and tx is nil.
type mutation[T Resource] interface {
	name() string
	// lock locks the resource's row, if it has one.
	lock() statement
	// decide reads the resource and the database's clock, and applies the verb.
	// Nil stands for a resource that does not exist, before or after.
	decide(ctx context.Context, tx querier) (stored, next T, now time.Time, err error)
	// save replaces stored by next, together with the write's key and its history.
	// It does nothing if stored is no longer current or the key is taken.
	save(ctx context.Context, tx querier, w Write, stored, next T, now time.Time) (saved bool, err error)
}

var (
	errRaced      = errors.New("another write came first")
	errRolledBack = errors.New("validated only")
)

// write is the one write path. The usual write is a read and one statement,
// with no lock and no transaction of its own. One that loses a race goes again
// under the row's lock, so that many writers on one resource queue up instead
// of spinning. With lockFirst, even the first try takes the lock.
func write[T Resource](ctx context.Context, s *Store, w Write, m mutation[T], lockFirst bool) (Result[T], error) {
	return once(ctx, s, w, func(ctx context.Context, again bool) (reply T, err error) {
		if !again && !lockFirst && !w.ValidateOnly {
			return apply(ctx, s, nil, w, m)
		}
		err = s.transactFor(ctx, w, func(tx pgx.Tx) error {
			lock := m.lock()
			if _, err := tx.Exec(ctx, lock.sql, lock.args); err != nil {
				return err
			}
			reply, err = apply(ctx, s, tx, w, m)
			return err
		})
		return reply, err
	})
}

// once repeats an attempt until it takes effect, fails for good, or turns out to
// have taken effect before.
func once[T proto.Message](ctx context.Context, s *Store, w Write, attempt func(ctx context.Context, again bool) (T, error)) (Result[T], error) {
	return query(ctx, func(ctx context.Context) (Result[T], error) {
		for again := false; ; again = true {
			reply, err := attempt(ctx, again)
			if err == nil || isOutage(err) {
				return Result[T]{Resource: reply}, err
			}
			// Whatever went wrong may be the work of this same request's first try.
			if earlier, err := recall[T](ctx, s.pool, w); err != nil || exists(earlier) {
				return Result[T]{Resource: earlier, Replayed: true}, err
			}
			if !errors.Is(err, errRaced) && violated(err) != "idempotency_key" && !isDeadlock(err) {
				return Result[T]{}, err
			}
		}
	})
}

// transactFor is transact, but rolls back a write that is only to be validated.
func (s *Store) transactFor(ctx context.Context, w Write, work func(pgx.Tx) error) error {
	err := s.transact(ctx, func(tx pgx.Tx) error {
		if err := work(tx); err != nil || !w.ValidateOnly {
			return err
		}
		return errRolledBack
	})
	if errors.Is(err, errRolledBack) {
		return nil
	}
	return err
}

func apply[T Resource](ctx context.Context, s *Store, tx querier, w Write, m mutation[T]) (reply T, err error) {
	stored, next, now, err := m.decide(ctx, tx)
	if w.AllowMissing && errors.Is(err, ErrNotFound) {
		reply = blank[T]()
		set(reply, "name", protoreflect.ValueOfString(m.name()))
		return reply, raced(s.keepReply(ctx, tx, w, reply))
	}
	if err == nil {
		err = w.checkPreconditions(m.name(), stored)
	}
	switch {
	case err != nil:
		return reply, err
	case proto.Equal(stored, next):
		// Repeated after someone else's write, it would no longer be a no-op.
		return stored, raced(s.keepReply(ctx, tx, w, stored))
	case !exists(next):
		return stored, raced(m.save(ctx, tx, w, stored, next, now))
	}
	stamp(stored, next, m.name(), now)
	return next, raced(m.save(ctx, tx, w, stored, next, next.GetUpdateTime().AsTime()))
}

// raced turns a save that did nothing into errRaced.
func raced(saved bool, err error) error {
	if err == nil && !saved {
		return errRaced
	}
	return err
}

func (w Write) checkPreconditions(name string, stored Resource) error {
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
