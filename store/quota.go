package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec/quota"
	"berth.dev/berth/store/internal/pg"
)

// ShowUsage sets the usage of environments.
func (s *Store) ShowUsage(ctx context.Context, environments ...*pb.Environment) error {
	ids := pg.Column(environments, func(e *pb.Environment) string { return names.ID(e.GetName()) })
	totals, err := pg.Get(ctx, func(ctx context.Context) (map[string]quota.Amount, error) { return usageOf(ctx, s.db, ids...) })
	for i, environment := range environments {
		environment.Usage = totals[ids[i]].Usage()
	}
	return err
}

// usageOf adds up what is requested in environments. Only a row that is older than the column requests is decoded.
func usageOf(ctx context.Context, q pg.Querier, environments ...string) (map[string]quota.Amount, error) {
	rows, _ := q.Query(ctx, `
		select environment, requests, case when requests is null then resource end, count(*)
		from app_services where environment = any ($1) group by 1, 2, 3
		union all
		select environment, requests, null, 1 from tasks t where environment = any ($1) and requests is not null and `+isUnfinished, environments)
	totals := map[string]quota.Amount{}
	var environment string
	var requests []int64
	var app *pb.AppService
	var count int64
	_, err := pgx.ForEachRow(rows, []any{&environment, &requests, pg.Decode(&app), &count}, func() error {
		each := quota.Of(app)
		copy(each[:], requests)
		totals[environment] = totals[environment].Plus(each.Times(count))
		return nil
	})
	return totals, err
}

// requestsLiteral returns an amount as an array of Postgres.
func requestsLiteral(amount quota.Amount) string {
	return fmt.Sprintf("{%d,%d,%d}", amount[0], amount[1], amount[2])
}

// concernsQuota is false for a recovery, which takes nothing that does not run already.
func (c appChange) concernsQuota() bool {
	return c.write.Method != RecoverMethod && quota.Change{From: c.from.app, To: c.to.app}.Concerns(c.environment.GetPolicy().GetQuota())
}

// checkQuotas checks the changes that tx has just saved. It holds their environments'
// rows, so the sums include every other write that asked for more.
func checkQuotas(ctx context.Context, tx pg.Querier, changes []appChange) error {
	byEnvironment := map[string][]appChange{}
	for _, c := range changes {
		byEnvironment[c.to.name.Environment] = append(byEnvironment[c.to.name.Environment], c)
	}
	for _, id := range slices.Sorted(maps.Keys(byEnvironment)) {
		if first := slices.IndexFunc(byEnvironment[id], appChange.concernsQuota); first >= 0 {
			if err := checkQuota(ctx, tx, byEnvironment[id][first], byEnvironment[id]); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkQuota(ctx context.Context, tx pg.Querier, first appChange, all []appChange) error {
	totals, err := usageOf(ctx, tx, first.to.name.Environment)
	if err != nil {
		return err
	}
	changes := make([]quota.Change, len(all))
	for i, c := range all {
		changes[i] = quota.Change{From: c.from.app, To: c.to.app}
		if rollback := c.revision.GetRollback(); rollback != nil {
			switch restored, err := (Reader{q: tx}).Revision(ctx, c.to.app, rollback.GetRevision()); {
			case err == nil:
				changes[i].Restored = restored.GetSpec()
			case !errors.Is(err, ErrNotFound):
				return err
			}
		}
	}
	err = quota.Check(first.environment.GetPolicy().GetQuota(), totals[first.to.name.Environment], changes...)
	if err != nil && len(all) > 1 {
		err = fmt.Errorf("%s: %w", first.environment.GetName(), err)
	}
	return err
}

// countTask adds a task that tx has just saved to its environment's usage, if the quota has room.
func countTask(ctx context.Context, tx pg.Querier, environment *pb.Environment, task *lifecycle.Task) error {
	id, args := names.ID(environment.GetName()), taskKey(task.GetName())
	requests := quota.OfRun(task.Launch.GetSpec(), task.GetResources())
	args["requests"] = requests[:]
	limits := environment.GetPolicy().GetQuota()
	if _, err := tx.Exec(ctx, `update tasks t set requests = @requests where `+oneTask, args); err != nil || limits == nil {
		return err
	}
	if err := lockEnvironments(ctx, tx, id); err != nil {
		return err
	}
	totals, err := usageOf(ctx, tx, id)
	return cmp.Or(err, quota.CheckTask(limits, totals[id], task.Launch.GetSpec(), task.GetResources()))
}
