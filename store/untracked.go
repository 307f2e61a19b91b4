package store

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/pg"
)

const (
	// MaxClusterApps is the most custom resources that a cluster may tell of.
	MaxClusterApps    = 200_000
	maxUntrackedBytes = 1 << 30
)

// keepUntracked stores the apps that the cluster runs and the database lacks, so
// that any server can plan a recovery.
func (c *Connection) keepUntracked(ctx context.Context, tx pgx.Tx, apps []*pb.Stray) error {
	if len(apps) == 0 {
		return nil
	}
	var batch pgx.Batch
	for _, found := range apps {
		if found.GetIntent() == nil {
			batch.Queue(`delete from untracked_apps where cluster = $1 and key = $2`, c.cluster, found.GetKey())
		} else {
			batch.Queue(`insert into untracked_apps values ($1, $2, $3) on conflict (cluster, key) do update set resource = excluded.resource`,
				c.cluster, found.GetKey(), pg.Encode(found))
		}
	}
	batch.Queue(`select count(*) > $2 or coalesce(sum(octet_length(resource)), 0) > $3 from untracked_apps where cluster = $1`,
		c.cluster, MaxClusterApps, maxUntrackedBytes).QueryRow(func(row pgx.Row) error {
		var over bool
		if err := row.Scan(&over); err != nil || !over {
			return err
		}
		return fmt.Errorf("over %d untracked apps, or 1 GiB of them, %w", MaxClusterApps, ErrClusterTooLarge)
	})
	return tx.SendBatch(ctx, &batch).Close()
}

// ListUntracked returns what a cluster runs and the database lacks.
func (s *Store) ListUntracked(ctx context.Context, cluster string, request PageRequest) (Page[*pb.Stray], error) {
	if err := pg.Do(ctx, func(ctx context.Context) error { return s.checkSurveyed(ctx, cluster) }); err != nil {
		return Page[*pb.Stray]{}, err
	}
	return readPage(ctx, s, fmt.Sprintf("strays %q", cluster), request,
		`select resource from untracked_apps where cluster = @cluster and key > @after order by key`, pgx.NamedArgs{"cluster": cluster},
		func(row pgx.Row) (*pb.Stray, string, error) {
			found, err := pg.Message[*pb.Stray](row)
			return found, found.GetKey(), err
		})
}

// Untracked returns what an environment's cluster runs under an id and the database
// lacks, or nil. A uid that the database knows as another app's is left out.
func (r Reader) Untracked(ctx context.Context, environment *pb.Environment, id string) (found *pb.Stray, err error) {
	if err := r.checkSurveyed(ctx, environment.GetCluster()); err != nil {
		return nil, err
	}
	if err := r.q.QueryRow(ctx, `select resource from untracked_apps where cluster = $1 and key = $2`,
		environment.GetCluster(), environment.GetNamespace()+"/"+id).Scan(pg.Decode(&found)); err != nil {
		return nil, pg.IgnoreNoRows(err)
	}
	app := found.GetIntent().GetAppService()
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
	return found, nil
}

// thisDatabase is SQL for a value that a restore or a failover changes. A survey
// that was restored would otherwise pass for an all-clear.
const thisDatabase = `extract(epoch from pg_postmaster_start_time()) || '/' || tableoid`

// checkSurveyed fails unless the untracked apps that are stored are all, and current.
func (r Reader) checkSurveyed(ctx context.Context, cluster string) error {
	var surveyed *bool
	if err := r.q.QueryRow(ctx, `select (select survey is not distinct from `+thisDatabase+` and connection is not null and not `+isSilent+` from clusters c where id = @cluster)`,
		pgx.NamedArgs{"cluster": cluster, "silence": r.silence}).Scan(&surveyed); err != nil {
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
