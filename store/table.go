package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/history"
	"berth.dev/berth/store/internal/pg"
)

// Verb returns the next state of a resource. Nil stands for one
// that does not exist, before or after. A verb must not change stored, and may
// be called more than once.
type Verb[T Resource] func(stored T) (T, error)

// table holds resources that seldom change: anything but apps.
type table[T Resource] struct {
	store *Store
	name  string
	// collection is a resource's name without its id, and prefix what the table puts before that id.
	collection, prefix string
	// columns are what scan reads.
	columns string
	scan    func(row pgx.Row) (T, error)
	// fixed returns the columns that never change, and that a new row has besides its id, etag and resource.
	fixed func(T) pgx.NamedArgs
	// saved, if set, runs in the transaction of every create and update. key is the row's id.
	saved func(ctx context.Context, tx pg.Querier, key string, stored, next T) error
	// deleting, if set, runs before a row goes, and after that has been recorded.
	deleting func(ctx context.Context, tx pg.Querier, key string) error
	// after, if set, ends the transaction of every create, update and delete. It makes the writes that follow from that one.
	after func(ctx context.Context, tx pg.Querier, w Write, stored, next T) error
	// lock, if set, is the first statement of every write. It takes the row's id.
	lock string
}

func (t table[T]) get(ctx context.Context, id string) (T, error) {
	return pg.Get(ctx, func(ctx context.Context) (T, error) { return t.load(ctx, t.store.db, id, "") })
}

func (t table[T]) load(ctx context.Context, q pg.Querier, id, lock string) (T, error) {
	found, err := t.scan(q.QueryRow(ctx, `select `+t.columns+` from `+t.name+` where id = $1 `+lock, t.prefix+id))
	if errors.Is(err, pgx.ErrNoRows) {
		err = NotFound(t.collection + "/" + id)
	}
	return found, err
}

// list returns the resources with the given ids, or all if that is nil.
func (t table[T]) list(ctx context.Context, request PageRequest, among []string) (Page[T], error) {
	return readPage(ctx, t.store, t.collection, request, `
		select `+t.columns+` from `+t.name+`
		where id > @prefix || @after and starts_with(id, @prefix) and (@among::text[] is null or id = any (@among))
		order by id`, pgx.NamedArgs{"prefix": t.prefix, "among": among},
		func(row pgx.Row) (T, string, error) {
			resource, err := t.scan(row)
			return resource, names.ID(resource.GetName()), err
		})
}

func (t table[T]) write(ctx context.Context, w Write, id string, verb Verb[T]) (Result[T], error) {
	return write(ctx, t.store, w, false, func(ctx context.Context, tx pg.Querier) (T, error) { return t.apply(ctx, tx, w, id, verb) })
}

// apply makes one attempt at a write, in a transaction that may hold others.
func (t table[T]) apply(ctx context.Context, tx pg.Querier, w Write, id string, verb Verb[T]) (reply T, err error) {
	name, key := t.collection+"/"+id, t.prefix+id
	if t.lock != "" {
		if _, err := tx.Exec(ctx, t.lock, key); err != nil {
			return reply, err
		}
	}
	stored, err := t.load(ctx, tx, id, "for no key update")
	if err != nil && !errors.Is(err, ErrNotFound) {
		return reply, err
	}
	var now time.Time
	if err := tx.QueryRow(ctx, `select clock_timestamp()`).Scan(&now); err != nil {
		return reply, err
	}
	next, changed, err := decide(w, name, stored, now, verb)
	if reply = next; !exists(next) {
		reply = stored
	}
	if err == nil {
		err = t.store.keepReply(ctx, tx, w, reply)
	}
	if err != nil || !changed {
		return reply, err
	}
	event := history.OfWrite(stored, next)
	if event.Resource = name; !exists(next) {
		err = t.remove(ctx, tx, key, w.sign(now, event))
	} else if err = t.save(ctx, tx, key, stored, next); err == nil {
		err = record(ctx, tx, w.sign(next.GetUpdateTime().AsTime(), event))
	}
	if err != nil || t.after == nil {
		return reply, err
	}
	return reply, t.after(ctx, tx, w, stored, next)
}

func (t table[T]) save(ctx context.Context, tx pg.Querier, key string, stored, next T) error {
	args := pgx.NamedArgs{"id": key, "etag": next.GetEtag(), "resource": pg.Encode(next)}
	sql := `update ` + t.name + ` set etag = @etag, resource = @resource where id = @id`
	if !exists(stored) {
		maps.Copy(args, t.fixed(next))
		columns := slices.Sorted(maps.Keys(args))
		sql = fmt.Sprintf(`insert into %s (%s) values (@%s) on conflict (id) do nothing`, t.name, strings.Join(columns, ", "), strings.Join(columns, ", @"))
	}
	if err := pg.MustAffect(ctx, tx, pg.ErrConflict, sql, args); err != nil || t.saved == nil {
		return err
	}
	return t.saved(ctx, tx, key, stored, next)
}

// remove records its events first, so that an environment's own webhooks hear of its end.
func (t table[T]) remove(ctx context.Context, tx pg.Querier, key string, events []*pb.Event) error {
	if err := record(ctx, tx, events); err != nil {
		return err
	}
	if t.deleting != nil {
		if err := t.deleting(ctx, tx, key); err != nil {
			return err
		}
	}
	return pg.MustAffect(ctx, tx, pg.ErrConflict, `delete from `+t.name+` where id = $1`, key)
}
