package vault

import (
	"context"
	"fmt"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/secrets"
	"berth.dev/berth/store/internal/pg"
)

// untrackedBinding is the SQL for what a row of untracked_secrets is bound to, and placeOf says the same in Go.
const untrackedBinding = `cluster || '/' || namespace || '/' || copy`

func placeOf(cluster, namespace, copyName string) string {
	return cluster + "/" + namespace + "/" + copyName
}

// KeepUntracked stores a copy that a cluster has found, unless the database has that version.
// It has no effect on any secret until an admin recovers an app that runs with it.
// The result is how many bytes the cluster now has here.
func (k Key) KeepUntracked(ctx context.Context, tx pg.Querier, cluster string, found *pb.SecretCopy) (total int64, err error) {
	sealed, err := k.sealValues(secrets.Values{Type: found.GetType(), Data: found.GetData()}, placeOf(cluster, found.GetNamespace(), found.GetName()))
	if err != nil {
		return 0, err
	}
	err = tx.QueryRow(ctx, `
		with kept as (
			insert into untracked_secrets select $1::text, $2::text, $3::text, $4::text, $5::integer, least($6::timestamptz, now()), $7::bytea
			where not exists (
				select from environments e join secret_versions v on v.secret = e.id || '/' || $4::text
				where e.cluster = $1 and e.namespace = $2 and v.copy = $3)
			on conflict do nothing)
		select coalesce(sum(octet_length(sealed) + 1024), 0) from untracked_secrets where cluster = $1`,
		cluster, found.GetNamespace(), found.GetName(), names.SecretOfCopy(found.GetName()), found.GetVersion(), found.GetWriteTime().AsTime(), sealed).Scan(&total)
	return total, err
}

// TakeUntracked removes and returns what [Key.KeepUntracked] stored. It fails with pgx.ErrNoRows if that is nothing.
func (k Key) TakeUntracked(ctx context.Context, tx pg.Querier, environment *pb.Environment, copyName string) (v Version, err error) {
	var sealed []byte
	if err := tx.QueryRow(ctx, `
		delete from untracked_secrets where cluster = $1 and namespace = $2 and copy = $3 returning copy, version, write_time, sealed`,
		environment.GetCluster(), environment.GetNamespace(), copyName).Scan(&v.Copy, &v.Number, &v.Time, &sealed); err != nil {
		return v, err
	}
	v.Values, err = openValues(k.ring, sealed, placeOf(environment.GetCluster(), environment.GetNamespace(), copyName))
	return v, err
}

// AddOlder stores a version that has been replaced, for as long as something holds it.
func (k Key) AddOlder(ctx context.Context, tx pg.Querier, name names.Secret, v Version, now time.Time) error {
	return k.add(ctx, tx, name, v, &now)
}

// WriteTime returns when a secret's present version was made, or the zero time if there is no such secret.
func WriteTime(ctx context.Context, q pg.Querier, name names.Secret) (written time.Time, err error) {
	err = q.QueryRow(ctx, `select write_time from secret_versions where secret = $1 and expire_time is null`, RowID(name)).Scan(&written)
	return written, pg.IgnoreNoRows(err)
}

// CheckCurrent refuses to build on any of some secrets if the cluster has a later
// version than the database, since that would bring back a rotated value.
func CheckCurrent(ctx context.Context, q pg.Querier, environment *pb.Environment, ids []string) error {
	name := names.Secret{Environment: names.ID(environment.GetName())}
	if err := q.QueryRow(ctx, `
		select secret_id from untracked_secrets u
		where cluster = $1 and namespace = $2 and secret_id = any ($3) and not exists (
			select from secret_versions where secret = $4::text || '/' || u.secret_id and write_time >= u.write_time)
		limit 1`, environment.GetCluster(), environment.GetNamespace(), ids, name.Environment).Scan(&name.ID); err != nil {
		return pg.IgnoreNoRows(err)
	}
	return fmt.Errorf("for %s, the cluster %w; ask an admin to run berth recover, or set all of the secret's values again", name, spec.ErrStoreBehind)
}
