package store

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// appChange replaces one row by another, if the first is still current.
type appChange struct {
	from, to appRow
	receipt  receipt
}

// saveAppsSQL is every change to an app short of its removal, whether by a
// caller, a report or a cluster's silence.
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
			(select $17::text[]), (select $18::text[]), (select $19::bytea[])
		) with ordinality as w (
			cluster, environment, id, uid, version,
			resource, report, silent, labels, image, state,
			prior_labels, prior_image, prior_state, generation, spec,
			caller, key, digest, n)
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
		insert into revisions (uid, generation, spec, author, create_time)
		select uid, generation, spec, caller, now() from saved where spec is not null),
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
		c.caller, c.key, c.digest, s.config.Retention, lockTimeout)
	saved := make([]bool, len(changes))
	var n int
	_, err := pgx.ForEachRow(rows, []any{&n}, func() error {
		saved[n-1] = true
		return nil
	})
	return saved, err
}

// changeColumns holds changes as the arrays that saveAppsSQL takes.
type changeColumns struct {
	cluster, environment, id, caller, key []string
	uid                                   [][16]byte
	version                               []int64
	generation                            []int32
	resource, report, spec, digest        [][]byte
	silent                                []bool
	next, prior                           factColumns
}

func (c *changeColumns) add(change appChange) error {
	from, to := change.from, change.to
	uid, err := uuid.Parse(to.app.GetUid())
	if err != nil {
		return err
	}
	var revised *pb.AppServiceSpec
	if to.app.GetGeneration() != from.app.GetGeneration() {
		revised = to.app.GetSpec()
	}
	for column, message := range map[*[][]byte]proto.Message{&c.resource: to.app, &c.report: to.report, &c.spec: revised} {
		data, err := proto.Marshal(message) // A nil message gives nil, which is NULL.
		if err != nil {
			return err
		}
		*column = append(*column, data)
	}
	c.cluster, c.environment, c.id = append(c.cluster, to.cluster), append(c.environment, to.name.Environment), append(c.id, to.name.ID)
	c.uid, c.version, c.generation = append(c.uid, uid), append(c.version, from.version), append(c.generation, to.app.GetGeneration())
	c.caller, c.key, c.digest = append(c.caller, change.receipt.caller), append(c.key, change.receipt.key), append(c.digest, change.receipt.digest)
	c.silent = append(c.silent, to.silent)
	c.next.add(to.app)
	c.prior.add(from.app)
	return nil
}

// factColumns holds what filters see of apps. A nil app is NULL in each.
type factColumns struct{ labels, image, state []*string }

func (c *factColumns) add(app *pb.AppService) {
	var labels, image, state *string
	if app != nil {
		facts := factsOf(app)
		data, _ := json.Marshal(facts.Labels) // A map of strings always encodes.
		labels, image, state = new(string(data)), &facts.Image, &facts.State
	}
	c.labels, c.image, c.state = append(c.labels, labels), append(c.image, image), append(c.state, state)
}

// removeApps drops rows that the transaction holds locked, and keeps their last
// state for the feed.
func removeApps(ctx context.Context, tx pgx.Tx, rows []appRow) error {
	var batch pgx.Batch
	for _, row := range rows {
		batch.Queue(`
			with removed as (delete from app_services where environment = $1 and id = $2 returning *),
			tombstone as (insert into deleted_app_services select uid, resource from removed),
			history as (delete from revisions where uid = (select uid from removed))
			insert into outbox (cluster, environment, id, uid, gone, prior_labels, prior_image, prior_state)
			select $3, environment, id, uid, true, labels, image, state from removed`,
			row.name.Environment, row.name.ID, row.cluster)
	}
	return tx.SendBatch(ctx, &batch).Close()
}
