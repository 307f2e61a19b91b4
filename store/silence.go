package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// isSilent is the SQL test of whether cluster c has gone unheard for too long.
// One that has never connected counts from its creation.
func isSilent(silenceParam string) string {
	return `(c.gone or coalesce(c.last_seen_time, c.create_time) < now() - ` + silenceParam + `::interval)`
}

// sweepSilence brings apps in line with their cluster's silence or return. It
// compares states instead of reacting to a flip, so it also catches an app that
// was created during one, and any number of servers can run it.
func (s *Store) sweepSilence(ctx context.Context) (more bool, err error) {
	const batchSize = 200
	var environment string
	var silent bool
	err = s.pool.QueryRow(ctx, `
		select e.id, c.silent
		from environments e
		join (select id, `+isSilent("$1")+` as silent from clusters c) c on c.id = e.cluster
		where case when c.silent
			then exists (select from app_services where environment = e.id and not silent offset 0)
			else exists (select from app_services where environment = e.id and silent offset 0) end
		limit 1`, s.config.Silence).Scan(&environment, &silent)
	if err != nil {
		return false, ignoreNoRows(err)
	}
	defer s.written.raise()
	err = s.transact(ctx, func(tx pgx.Tx) error {
		swept, err := s.reviseApps(ctx, tx, Itself, statement{
			`
			join clusters c on c.id = e.cluster
			where a.environment = @environment and a.silent = not @silent and ` + isSilent("@silence") + ` = @silent
			limit @limit for update of a skip locked`,
			pgx.NamedArgs{"environment": environment, "silent": silent, "silence": s.config.Silence, "limit": batchSize},
		}, func(row *appRow, _ time.Time) { row.silent = silent })
		more = swept > 0
		return err
	})
	return more, err
}
