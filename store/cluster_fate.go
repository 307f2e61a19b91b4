package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
)

// settleFate acts on a cluster's being marked rebuilt or gone. Either ends its connection.
func (s *Store) settleFate(ctx context.Context, tx querier, id string, stored, next *pb.Cluster) error {
	switch {
	case next.GetGone() && !stored.GetGone():
		_, err := tx.Exec(ctx, `update clusters set gone = true, connection = null, orphans = '{}' where id = $1`, id)
		return err
	case proto.Equal(stored.GetRebuildTime(), next.GetRebuildTime()):
		return nil
	}
	// The old cluster may still be alive, and must not win the id back by being first.
	if _, err := tx.Exec(ctx, `
		update clusters set former_uid = kubernetes_uid, kubernetes_uid = '', gone = false, connection = null, orphans = '{}'
		where id = $1`, id); err != nil {
		return err
	}
	// What the old one said must not pass for the state of the new.
	_, err := s.reviseApps(ctx, tx, Itself, statement{
		`where e.cluster = @cluster order by a.environment, a.id for update of a`, pgx.NamedArgs{"cluster": id},
	}, func(row *appRow, _ time.Time) {
		row.app.LostWrite = nil
		row.forgetReport()
	})
	return err
}

// sweepGone ends the deletes that a cluster which is gone will never confirm.
func (s *Store) sweepGone(ctx context.Context) (more bool, err error) {
	const which = `join clusters c on c.id = e.cluster where c.gone and a.state = 'DELETING'`
	// The first test spares the usual case a look at the apps.
	err = s.pool.QueryRow(ctx, `
		select exists (select from clusters where gone)
		and exists (select from app_services a join environments e on e.id = a.environment `+which+`)`).Scan(&more)
	if err != nil || !more {
		return false, err
	}
	defer s.written.raise()
	err = s.transact(ctx, func(tx pgx.Tx) error {
		swept, err := s.reviseApps(ctx, tx, Itself, statement{which + ` limit 200 for update of a skip locked`, pgx.NamedArgs{}},
			func(row *appRow, _ time.Time) { row.app = nil })
		more = swept > 0
		return err
	})
	return more, err
}
