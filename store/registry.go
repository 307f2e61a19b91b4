package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/history"
)

// Verb returns the next state of a resource. Nil stands for one
// that does not exist, before or after. A verb must not change stored, and may
// be called more than once.
type Verb[T Resource] func(stored T) (T, error)

// registry is a table of resources that seldom change: anything but apps.
type registry[T Resource] struct {
	store *Store
	table string
	// collection is a resource's name without its id, and prefix what the table puts before that id.
	collection, prefix string
	// columns are what scan reads.
	columns string
	scan    func(row pgx.Row) (T, error)
	// insert returns the statement that adds a row, up to its WHERE.
	insert func(T) statement
	// saved, if set, runs in the transaction of every create and update. key is the row's id.
	saved func(ctx context.Context, tx querier, key string, stored, next T) error
}

func (r registry[T]) name(id string) string { return r.collection + "/" + id }

func scanResource[T Resource](row pgx.Row) (resource T, err error) {
	err = row.Scan(decode(&resource))
	return resource, err
}

func (r registry[T]) get(ctx context.Context, id string) (T, error) {
	return query(ctx, func(ctx context.Context) (T, error) { return r.load(ctx, r.store.pool, id) })
}

func (r registry[T]) load(ctx context.Context, q querier, id string) (T, error) {
	found, err := r.scan(q.QueryRow(ctx, `select `+r.columns+` from `+r.table+` where id = $1`, r.prefix+id))
	if errors.Is(err, pgx.ErrNoRows) {
		err = NotFound(r.name(id))
	}
	return found, err
}

// list returns the resources with the given ids, or all if that is nil.
func (r registry[T]) list(ctx context.Context, request PageRequest, among []string) (Page[T], error) {
	after, err := r.store.openPageToken(r.collection, request.Token)
	if err != nil {
		return Page[T]{}, err
	}
	return query(ctx, func(ctx context.Context) (Page[T], error) {
		rows, _ := r.store.pool.Query(ctx, `
			select `+r.columns+` from `+r.table+`
			where id > $1 and starts_with(id, $2) and ($3::text[] is null or id = any ($3))
			order by id limit $4`, r.prefix+after, r.prefix, among, request.size()+1)
		items, more, err := collectPage(rows, request.size(), func(rows pgx.Rows) (T, error) { return r.scan(rows) })
		page := Page[T]{Items: items}
		if more {
			page.NextToken = r.store.sealPageToken(r.collection, names.ID(items[len(items)-1].GetName()))
		}
		return page, err
	})
}

func (r registry[T]) write(ctx context.Context, w Write, id string, verb Verb[T]) (Result[T], error) {
	const lockFirst = true // These writes are rare, and their history needs a transaction.
	return write(ctx, r.store, w, registryMutation[T]{r, id, verb}, lockFirst)
}

type registryMutation[T Resource] struct {
	registry registry[T]
	id       string
	verb     Verb[T]
}

func (m registryMutation[T]) name() string { return m.registry.name(m.id) }

func (m registryMutation[T]) key() string { return m.registry.prefix + m.id }

func (m registryMutation[T]) lock() statement {
	return statement{`select from ` + m.registry.table + ` where id = @id for no key update`, pgx.NamedArgs{"id": m.key()}}
}

func (m registryMutation[T]) decide(ctx context.Context, tx querier) (stored, next T, now time.Time, err error) {
	if err := tx.QueryRow(ctx, `select clock_timestamp()`).Scan(&now); err != nil {
		return stored, next, now, err
	}
	if stored, err = m.registry.load(ctx, tx, m.id); err != nil && !errors.Is(err, ErrNotFound) {
		return stored, next, now, err
	}
	next, err = m.verb(stored)
	return stored, next, now, err
}

func (m registryMutation[T]) save(ctx context.Context, tx querier, w Write, stored, next T, now time.Time) (bool, error) {
	const unchanged = ` where id = @id and etag = @stored_etag and ` + keyIsFree
	change, reply := statement{args: pgx.NamedArgs{}}, next
	switch {
	case !exists(stored):
		change = m.registry.insert(next)
		change.sql += ` where ` + keyIsFree + ` on conflict (id) do nothing`
	case !exists(next):
		change.sql, reply = `delete from `+m.registry.table+unchanged, stored
	default:
		change.sql = `update ` + m.registry.table + ` set etag = @etag, resource = @resource` + unchanged
	}
	change.sql += ` returning id`
	change.args["id"], change.args["stored_etag"] = m.key(), stored.GetEtag()
	change.args["etag"], change.args["resource"] = next.GetEtag(), encoded{next}
	if saved, err := m.registry.store.saveWithReceipt(ctx, tx, change, w, reply); !saved {
		return false, err
	}
	if exists(next) && m.registry.saved != nil {
		if err := m.registry.saved(ctx, tx, m.key(), stored, next); err != nil {
			return false, err
		}
	}
	event := history.OfWrite(stored, next)
	event.Resource = m.name()
	return true, record(ctx, tx, w.sign(now, event))
}
