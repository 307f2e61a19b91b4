package store

import (
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// appRow is a row of app_services, with its environment's cluster.
type appRow struct {
	name    names.App
	cluster string
	version int64
	app     *pb.AppService
	report  *pb.AppServiceStatus
	silent  bool
}

// Every change to an app, by a caller, a report or a cluster's silence, is one
// of these three statements. Each leaves a row in the outbox for the feed.
const (
	insertApp = `saved as (
			insert into app_services (environment, id, uid, version, resource, report, silent, labels, image, state)
			select @environment, @id, @uid, 1, @resource, @report, @silent, @labels, @image, @state where ` + keyIsFree + `
			on conflict (environment, id) do nothing
			returning uid, false as gone),` + recordChange + recordRevision

	updateApp = `saved as (
			update app_services
			set version = version + 1, resource = @resource, report = @report, silent = @silent,
				labels = @labels, image = @image, state = @state
			where environment = @environment and id = @id and uid = @uid and version = @version and ` + keyIsFree + `
			returning uid, false as gone),` + recordChange + recordRevision

	removeApp = `saved as (
			delete from app_services where environment = @environment and id = @id and uid = @uid
			returning uid, resource, true as gone),
		tombstone as (insert into deleted_app_services select uid, resource from saved),
		history as (delete from revisions where uid in (select uid from saved)),` + recordChange

	recordChange = `
		change as (
			insert into outbox (cluster, environment, id, uid, gone, prior_labels, prior_image, prior_state)
			select @cluster, @environment, @id, uid, gone, @prior_labels, @prior_image, @prior_state from saved)`

	recordRevision = `,
		revision as (
			insert into revisions (uid, generation, spec, author, create_time)
			select uid, @generation, @spec, @caller, now() from saved where @spec::bytea is not null)`
)

// become returns the clauses that turn this row into next, which has no app if
// the row is to go.
func (r appRow) become(next appRow) statement {
	args := pgx.NamedArgs{
		"cluster": r.cluster, "environment": r.name.Environment, "id": r.name.ID,
		"uid": r.app.GetUid(), "version": r.version,
	}
	if r.app != nil {
		prior := factsOf(r.app)
		args["prior_labels"], args["prior_image"], args["prior_state"] = prior.Labels, prior.Image, prior.State
	}
	if next.app == nil {
		return statement{removeApp, args}
	}
	facts := factsOf(next.app)
	args["labels"], args["image"], args["state"] = facts.Labels, facts.Image, facts.State
	args["resource"], args["report"], args["silent"] = encoded{next.app}, encoded{next.report}, next.silent
	if next.app.GetGeneration() != r.app.GetGeneration() {
		args["generation"], args["spec"] = next.app.GetGeneration(), encoded{next.app.GetSpec()}
	}
	if r.app == nil {
		args["uid"] = next.app.GetUid()
		return statement{insertApp, args}
	}
	return statement{updateApp, args}
}

// clone returns a row whose app can be changed without touching this one's.
func (r appRow) clone() appRow {
	r.app = proto.CloneOf(r.app)
	return r
}
