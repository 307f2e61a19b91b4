package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec/quota"
	"berth.dev/berth/store/internal/filter"
	"berth.dev/berth/store/internal/history"
	"berth.dev/berth/store/internal/pg"
)

// appRow is a row of app_services.
type appRow struct {
	name names.App
	// version is 0, and app nil, if there is no such row.
	version int64
	app     *pb.AppService
	lifecycle.Observation
	// storedSilence marks a status from before migration 15, which itself says that the cluster is silent.
	storedSilence bool
}

// appChange replaces one row by another, if the first is still current.
type appChange struct {
	from, to appRow
	events   []*pb.Event
	// revision is zero unless the app has a new generation.
	revision lifecycle.Revision
	// environment and write are zero for a change that no caller asked for.
	environment *pb.Environment
	write       Write
	// reply is what the caller gets, if that is not the stored app.
	reply *pb.AppService
	// hadSecrets says that the environment had some. If not, the change was made on that basis.
	hadSecrets bool
}

// saveAppsSQL is every change to an app short of its removal, whether by a
// caller or by a report.
//
// It keeps 100 revisions, and the last good one of two rollouts: a rollback from
// a good rollout needs the one before, however often the app was scaled since.
//
// A caller's change counts only if its environment is still the one that it was
// checked against, and has not got its first secret meanwhile. That needs a
// snapshot from after lockPoliciesSQL, which a stricter isolation does not give.
//
// The feed gets the changes in the order given, so that a cluster hears of a dependency first.
//
// So that one row cannot stall the rest, a locked one counts as changed.
//
// The lookups are subqueries and the update is an upsert because a join
// would be planned as a scan while the tables are small, and that plan be kept.
// The delete of old revisions can be planned so too, and is skipped unless there are some.
// The arrays pass through a subquery because Postgres, seeing their length,
// would plan every call afresh, which costs more than running it.
const saveAppsSQL = `
	with asked as (
		select * from unnest(
			(select @cluster::text[]), (select @environment::text[]), (select @id::text[]), (select @uid::text[]::uuid[]),
			(select @version::bigint[]), (select @resource::bytea[]), (select @report::bytea[]), (select @reply::bytea[]),
			(select @requests::text[]), (select @facts::text[]::jsonb[]), (select @prior_facts::text[]::jsonb[]),
			(select @generation::integer[]), (select @rollout_generation::integer[]), (select @spec::bytea[]),
			(select @has_pods::boolean[]), (select @same_pods::boolean[]), (select @author::text[]), (select @origin::bytea[]), (select @snapshot::bytea[]),
			(select @caller::text[]), (select @key::text[]), (select @digest::bytea[]), (select @environment_etag::text[]), (select @had_secrets::boolean[])
		) with ordinality as w (
			cluster, environment, id, uid,
			version, resource, report, reply,
			requests, facts, prior_facts,
			generation, rollout_generation, spec,
			has_pods, same_pods, author, origin, snapshot,
			caller, key, digest, environment_etag, had_secrets, n)),
	current as (
		select distinct on (environment, id) * from asked w
		where not exists (select from idempotency_keys where caller = w.caller and key = w.key offset 0)
		and (environment_etag = '' or current_setting('transaction_isolation') = 'read committed' and exists (
			select from environments where id = w.environment and etag = w.environment_etag offset 0)
			and (had_secrets or not exists (select from secrets where environment = w.environment offset 0)))
		and (version = 0 or exists (
			select from app_services
			where environment = w.environment and id = w.id and uid = w.uid and version = w.version
			for update skip locked))
		order by environment, id, n),
	written as (
		insert into app_services as a (environment, id, uid, version, resource, report, silent, requests, labels, image, state, running)
		select environment, id, uid, version + 1, resource, report, false, requests::bigint[],
			facts->'Labels', facts->>'Image', facts->>'State', facts->'Running' from current
		on conflict (environment, id) do update
		set (version, resource, report, silent, requests, labels, image, state, running) =
			(excluded.version, excluded.resource, excluded.report, excluded.silent, excluded.requests,
				excluded.labels, excluded.image, excluded.state, excluded.running)
		where a.uid = excluded.uid
		returning uid),
	saved as (select * from current where uid = any (array(select uid from written))),
	change as (
		insert into outbox (cluster, environment, id, uid, gone, prior_labels, prior_image, prior_state, prior_running)
		select cluster, environment, id, uid, false, prior_facts->'Labels', prior_facts->>'Image', prior_facts->>'State', prior_facts->'Running' from saved order by n),
	revision as (
		insert into revisions (uid, generation, rollout_generation, has_pods, same_pods, spec, author, origin, snapshot, create_time)
		select uid, generation, rollout_generation, has_pods, same_pods, spec, author, origin, snapshot, now() from saved where spec is not null),
	forgotten as (
		delete from revisions where exists (select from saved where generation > 100) and ctid = any (array(
			select old.ctid from saved s, lateral (
				select ctid from revisions
				where uid = s.uid and generation <= s.generation - 100 and generation not in (
					select max(generation) from revisions where uid = s.uid and good
					group by rollout_generation order by rollout_generation desc limit 2)
				offset 0) old
			where s.spec is not null and s.generation > 100))),
	history as (` + insertEventsSQL + ` where (select @event_change::integer[])[n] = any (array(select n from saved))),
	receipt as (
		insert into idempotency_keys (caller, key, digest, response, expire_time)
		select caller, key, digest, coalesce(reply, resource), now() + @retention::interval from saved where key <> '')
	select n from saved`

// saveApps makes changes in one statement, and says of each whether it was made.
func (s *Store) saveApps(ctx context.Context, q pg.Querier, changes []appChange) ([]bool, error) {
	args := pgx.StrictNamedArgs{
		"cluster":            pg.Column(changes, func(c appChange) string { return c.to.Cluster }),
		"environment":        pg.Column(changes, func(c appChange) string { return c.to.name.Environment }),
		"id":                 pg.Column(changes, func(c appChange) string { return c.to.name.ID }),
		"uid":                pg.Column(changes, func(c appChange) string { return c.to.app.GetUid() }),
		"version":            pg.Column(changes, func(c appChange) int64 { return c.from.version }),
		"resource":           pg.Column(changes, func(c appChange) pg.Encoded { return pg.Encode(c.to.app) }),
		"report":             pg.Column(changes, func(c appChange) pg.Encoded { return pg.Encode(c.to.Report) }),
		"reply":              pg.Column(changes, func(c appChange) pg.Encoded { return pg.Encode(c.reply) }),
		"requests":           pg.Column(changes, func(c appChange) string { return requestsLiteral(quota.Of(c.to.app)) }),
		"facts":              pg.Column(changes, func(c appChange) string { return factsJSON(c.to.app) }),
		"prior_facts":        pg.Column(changes, func(c appChange) string { return factsJSON(c.from.app) }),
		"generation":         pg.Column(changes, func(c appChange) int32 { return c.to.app.GetGeneration() }),
		"rollout_generation": pg.Column(changes, func(c appChange) int32 { return c.to.app.GetRolloutGeneration() }),
		"spec":               pg.Column(changes, func(c appChange) pg.Encoded { return pg.Encode(c.revisedSpec()) }),
		"has_pods":           pg.Column(changes, func(c appChange) bool { return c.revision.HasPods }),
		"same_pods":          pg.Column(changes, func(c appChange) bool { return c.revision.SamePods }),
		"author":             pg.Column(changes, func(c appChange) string { return c.write.Actor }),
		"origin":             pg.Column(changes, func(c appChange) pg.Encoded { return pg.Encode(c.revision.Revision) }),
		"snapshot":           pg.Column(changes, func(c appChange) pg.Encoded { return pg.Encode(c.revision.Snapshot) }),
		"caller":             pg.Column(changes, func(c appChange) string { return c.write.Caller }),
		"key":                pg.Column(changes, func(c appChange) string { return c.write.Key }),
		"digest":             pg.Column(changes, func(c appChange) []byte { return c.write.Digest }),
		"retention":          s.config.Retention,
		"environment_etag":   pg.Column(changes, func(c appChange) string { return c.environment.GetEtag() }),
		"had_secrets":        pg.Column(changes, func(c appChange) bool { return c.hadSecrets }),
	}
	var events []*pb.Event
	var eventChange []int32
	for i, change := range changes {
		for _, event := range change.events {
			events, eventChange = append(events, event), append(eventChange, int32(i+1))
		}
	}
	args["event_change"] = eventChange
	maps.Copy(args, eventArgs(events))

	var batch pgx.Batch
	if _, locked := q.(pgx.Tx); !locked {
		// The timeout also bounds the wait for a name or a key that another transaction is inserting.
		batch.Queue(lockPoliciesSQL+` where set_config('lock_timeout', '100ms', true) is not null`, args["environment"])
	}
	saved := make([]bool, len(changes))
	batch.Queue(saveAppsSQL, args).Query(func(rows pgx.Rows) error {
		var n int
		_, err := pgx.ForEachRow(rows, []any{&n}, func() error {
			saved[n-1] = true
			return nil
		})
		return err
	})
	return saved, q.SendBatch(ctx, &batch).Close()
}

func (c appChange) revisedSpec() *pb.AppServiceSpec {
	if c.revision.Revision == nil {
		return nil
	}
	return c.to.app.GetSpec()
}

// factsJSON returns what filters see of an app.
func factsJSON(app *pb.AppService) string {
	if app == nil {
		return "null"
	}
	data, _ := json.Marshal(filter.FactsOf(app)) // Strings always encode.
	return string(data)
}

// removeApp drops a row that the batch's transaction holds locked, and keeps its
// last state for the feed, and with its revisions for an undelete.
func removeApp(batch *pgx.Batch, row appRow) {
	batch.Queue(`
		with removed as (delete from app_services where environment = $1 and id = $2 returning *),
		tombstone as (insert into deleted_app_services select uid, resource from removed),
		kept as (
			insert into removed_apps (uid, environment, id, resource) select uid, environment, id, resource from removed
			on conflict (uid) do update set resource = excluded.resource, remove_time = now())
		insert into outbox (cluster, environment, id, uid, gone, prior_labels, prior_image, prior_state, prior_running)
		select $3, environment, id, uid, true, labels, image, state, running from removed`,
		row.name.Environment, row.name.ID, row.Cluster)
}

// requestsLiteral returns an amount as an array of Postgres.
func requestsLiteral(amount quota.Amount) string {
	return fmt.Sprintf("{%d,%d,%d}", amount[0], amount[1], amount[2])
}

// updateStatuses changes what is known about many apps, as opposed to what is
// asked of them. which selects and locks rows of app_services a and environments e.
// An update removes an app by setting it to nil, and causes no write if it changes
// nothing. The result says whether any row was selected.
func (s *Store) updateStatuses(ctx context.Context, tx pg.Querier, origin Origin, which string, args pgx.NamedArgs, update func(row *appRow, now time.Time)) (bool, error) {
	var now time.Time
	rows, _ := tx.Query(ctx, `
		select now(), e.cluster, a.environment, a.id, a.version, a.resource, a.report, a.silent, a.reused_generation
		from app_services a join environments e on e.id = a.environment `+which, args)
	selected, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (r appRow, err error) {
		err = row.Scan(&now, &r.Cluster, &r.name.Environment, &r.name.ID, &r.version, pg.Decode(&r.app), pg.Decode(&r.Report), &r.storedSilence, &r.DoubtedGeneration)
		return r, err
	})
	if err != nil {
		return false, err
	}
	var changes []appChange
	// Callbacks of the first batch add to the second what follows from their reads.
	var first, second pgx.Batch
	for _, row := range selected {
		next := row
		next.app = proto.CloneOf(row.app)
		switch update(&next, now); {
		case next.app == nil:
			removeApp(&first, row)
			first.Queue(insertEventsSQL, eventArgs(origin.sign(now, history.About(row.app, pb.Event_DELETED, "The app is gone."))))
		case row.storedSilence || !proto.Equal(next.Report, row.Report) || !proto.Equal(next.app.GetLostWrite(), row.app.GetLostWrite()):
			next.app.Status = next.Status(next.app, now)
			change := appChange{from: row, to: next, events: origin.sign(now, history.OfReport(next.app, row.Report, next.Report)...)}
			recordProgress(&first, &second, change, now)
			changes = append(changes, change)
		}
		if next.DoubtedGeneration != row.DoubtedGeneration {
			first.Queue(`update app_services set reused_generation = $3 where environment = $1 and id = $2`, row.name.Environment, row.name.ID, next.DoubtedGeneration)
		}
	}
	if len(changes) > 0 {
		_, err = s.saveApps(ctx, tx, changes)
	}
	nudgeReleases(&second, changes)
	for _, batch := range []*pgx.Batch{&first, &second} {
		if err == nil && batch.Len() > 0 {
			err = tx.SendBatch(ctx, batch).Close()
		}
	}
	return len(selected) > 0, err
}
