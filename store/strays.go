package store

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// keepStrays stores what the cluster sends up, so that any server can plan a recovery.
func (c *Connection) keepStrays(ctx context.Context, tx pgx.Tx, strays []*pb.Stray) error {
	if len(strays) == 0 {
		return nil
	}
	var batch pgx.Batch
	for _, stray := range strays {
		if stray.GetIntent() == nil {
			batch.Queue(`delete from strays where cluster = $1 and key = $2`, c.cluster, stray.GetKey())
		} else {
			batch.Queue(`insert into strays values ($1, $2, $3) on conflict (cluster, key) do update set stray = excluded.stray`,
				c.cluster, stray.GetKey(), encoded{stray})
		}
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// ListStrays returns what a cluster runs and the database lacks.
func (s *Store) ListStrays(ctx context.Context, cluster string, request PageRequest) (Page[*pb.Stray], error) {
	list := fmt.Sprintf("strays %q", cluster)
	after, err := s.openPageToken(list, request.Token)
	if err != nil {
		return Page[*pb.Stray]{}, err
	}
	return query(ctx, func(ctx context.Context) (page Page[*pb.Stray], err error) {
		if err := s.Reader().checkSurveyed(ctx, cluster); err != nil {
			return page, err
		}
		rows, _ := s.pool.Query(ctx, `select stray from strays where cluster = $1 and key > $2 order by key limit $3`, cluster, after, request.size()+1)
		var more bool
		page.Items, more, err = collectPage(rows, request.size(), func(rows pgx.Rows) (stray *pb.Stray, err error) {
			err = rows.Scan(decode(&stray))
			return stray, err
		})
		if more {
			page.NextToken = s.sealPageToken(list, page.Items[len(page.Items)-1].GetKey())
		}
		return page, err
	})
}

// Stray returns what an environment's cluster runs under an id and the database
// lacks, or nil. A uid that the database knows as another app's is left out.
func (r Reader) Stray(ctx context.Context, environment *pb.Environment, id string) (stray *pb.Stray, err error) {
	if err := r.checkSurveyed(ctx, environment.GetCluster()); err != nil {
		return nil, err
	}
	if err := r.q.QueryRow(ctx, `select stray from strays where cluster = $1 and key = $2`,
		environment.GetCluster(), environment.GetNamespace()+"/"+id).Scan(decode(&stray)); err != nil {
		return nil, ignoreNoRows(err)
	}
	app := stray.GetIntent().GetAppService()
	uid, err := uuid.Parse(app.GetUid())
	free := err == nil && uid.String() == app.GetUid()
	if free {
		if err := r.q.QueryRow(ctx, `
			select not exists (select from revisions where uid = $1) and not exists (select from deleted_app_services where uid = $1)`,
			uid).Scan(&free); err != nil {
			return nil, err
		}
	}
	if !free && app != nil {
		app.Uid = ""
	}
	return stray, nil
}

// thisDatabase is SQL for a value that a restore or a failover changes. A survey
// that was restored would otherwise pass for an all-clear.
const thisDatabase = `extract(epoch from pg_postmaster_start_time()) || '/' || tableoid`

// checkSurveyed fails unless the strays that are stored are all, and current.
func (r Reader) checkSurveyed(ctx context.Context, cluster string) error {
	var surveyed *bool
	if err := r.q.QueryRow(ctx, `select (select survey is not distinct from `+thisDatabase+` and connection is not null and not `+isSilent("$2")+` from clusters c where id = $1)`,
		cluster, r.silence).Scan(&surveyed); err != nil {
		return err
	}
	switch {
	case surveyed == nil:
		return NotFound(names.Cluster(cluster))
	case !*surveyed:
		return fmt.Errorf("%s %w; start its reconciler, or wait until that has connected", names.Cluster(cluster), ErrNotSurveyed)
	}
	return nil
}
