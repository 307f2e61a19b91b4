package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
)

// appChange replaces one row by another, if the first is still current.
type appChange struct {
	from, to appRow
	// write is the zero value for a change that no caller asked for.
	write  Write
	events []*pb.Event
}

// saveAppsSQL is every change to an app short of its removal, whether by a
// caller, a report or a cluster's silence.
//
// It keeps 100 revisions, and the last good one of two rollouts: a rollback from
// a good rollout needs the one before, however often the app was scaled since.
//
// So that one row cannot stall the rest, a locked one counts as changed, and $21
// bounds the wait for a name or a key that another transaction is inserting.
//
// The lookups are subqueries and the update is an upsert because a join
// would be planned as a scan while the tables are small, and that plan be kept.
// The arrays pass through a subquery because Postgres, seeing their length,
// would plan every call afresh, which costs more than running it.
const saveAppsSQL = `
	with asked as (
		select * from unnest(
			(select $1::text[]), (select $2::text[]), (select $3::text[]), (select $4::uuid[]), (select $5::bigint[]),
			(select $6::bytea[]), (select $7::bytea[]), (select $8::boolean[]), (select $9::text[]), (select $10::text[]), (select $11::text[]),
			(select $12::text[]), (select $13::text[]), (select $14::text[]), (select $15::integer[]), (select $16::bytea[]),
			(select $17::text[]), (select $18::text[]), (select $19::bytea[]),
			(select $22::integer[]), (select $23::boolean[]), (select $24::text[]), (select $25::bytea[])
		) with ordinality as w (
			cluster, environment, id, uid, version,
			resource, report, silent, labels, image, state,
			prior_labels, prior_image, prior_state, generation, spec,
			caller, key, digest,
			rollout_generation, has_pods, author, origin, n)
		where (select $21 = '' or set_config('lock_timeout', $21, true) is not null)),
	current as (
		select distinct on (environment, id) * from asked w
		where not exists (select from idempotency_keys where caller = w.caller and key = w.key offset 0)
		and (version = 0 or exists (
			select from app_services
			where environment = w.environment and id = w.id and uid = w.uid and version = w.version
			for update skip locked))
		order by environment, id, n),
	written as (
		insert into app_services as a (environment, id, uid, version, resource, report, silent, labels, image, state)
		select environment, id, uid, version + 1, resource, report, silent, labels::jsonb, image, state from current
		on conflict (environment, id) do update
		set (version, resource, report, silent, labels, image, state) =
			(excluded.version, excluded.resource, excluded.report, excluded.silent, excluded.labels, excluded.image, excluded.state)
		where a.uid = excluded.uid
		returning uid),
	saved as (select * from current where uid = any (array(select uid from written))),
	change as (
		insert into outbox (cluster, environment, id, uid, gone, prior_labels, prior_image, prior_state)
		select cluster, environment, id, uid, false, prior_labels::jsonb, prior_image, prior_state from saved),
	revision as (
		insert into revisions (uid, generation, rollout_generation, has_pods, spec, author, origin, create_time)
		select uid, generation, rollout_generation, has_pods, spec, author, origin, now() from saved where spec is not null),
	forgotten as (
		delete from revisions where ctid = any (array(
			select old.ctid from saved s, lateral (
				select ctid from revisions
				where uid = s.uid and generation <= s.generation - 100 and generation not in (
					select max(generation) from revisions where uid = s.uid and good
					group by rollout_generation order by rollout_generation desc limit 2)
				offset 0) old
			where s.spec is not null and s.generation > 100))),
	history as (
		insert into events (id, environment, resource, type, actor, create_time, event)
		select id, environment, resource, type, actor, create_time, event from unnest(
			(select $26::integer[]), (select $27::uuid[]), (select $28::text[]), (select $29::text[]), (select $30::text[]),
			(select $31::text[]), (select $32::timestamptz[]), (select $33::bytea[])
		) as e (change, id, environment, resource, type, actor, create_time, event)
		where change = any (array(select n from saved))),
	receipt as (
		insert into idempotency_keys (caller, key, digest, response, expire_time)
		select caller, key, digest, resource, now() + $20::interval from saved where key <> '')
	select n from saved`

// saveApps makes changes in one statement, and says of each whether it was made.
func (s *Store) saveApps(ctx context.Context, q querier, changes []appChange) ([]bool, error) {
	lockTimeout := "100ms"
	if _, alone := q.(pgx.Tx); alone {
		lockTimeout = ""
	}
	var c changeColumns
	for _, change := range changes {
		if err := c.add(change); err != nil {
			return nil, err
		}
	}
	rows, _ := q.Query(ctx, saveAppsSQL,
		c.cluster, c.environment, c.id, c.uid, c.version,
		c.resource, c.report, c.silent, c.next.labels, c.next.image, c.next.state,
		c.prior.labels, c.prior.image, c.prior.state, c.generation, c.spec,
		c.caller, c.key, c.digest, s.config.Retention, lockTimeout,
		c.rolloutGeneration, c.hasPods, c.author, c.origin,
		c.eventChange, c.events.id, c.events.environment, c.events.resource, c.events.kind,
		c.events.actor, c.events.time, c.events.event)
	saved := make([]bool, len(changes))
	var n int
	_, err := pgx.ForEachRow(rows, []any{&n}, func() error {
		saved[n-1] = true
		return nil
	})
	return saved, err
}

// removeApp drops a row that the batch's transaction holds locked, and keeps its
// last state for the feed.
func removeApp(batch *pgx.Batch, row appRow) {
	batch.Queue(`
		with removed as (delete from app_services where environment = $1 and id = $2 returning *),
		tombstone as (insert into deleted_app_services select uid, resource from removed),
		forgotten as (delete from revisions where uid = (select uid from removed))
		insert into outbox (cluster, environment, id, uid, gone, prior_labels, prior_image, prior_state)
		select $3, environment, id, uid, true, labels, image, state from removed`,
		row.name.Environment, row.name.ID, row.cluster)
}
