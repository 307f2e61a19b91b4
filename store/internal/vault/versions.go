package vault

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec/secrets"
	"berth.dev/berth/store/internal/pg"
	"berth.dev/berth/store/keyring"
)

// grace is how long the version before is kept for a rollback.
const grace = 24 * time.Hour

// Version is one version of a secret.
type Version struct {
	Number int32
	Copy   string
	Values secrets.Values
	Time   time.Time
}

// RowID returns a secret's id in the tables.
func RowID(name names.Secret) string { return name.Environment + "/" + name.ID }

// versionBinding is the SQL for what a row of secret_versions is bound to, and bindingOf says the same in Go.
const versionBinding = `secret || ' version ' || version || ' as ' || copy`

func bindingOf(name names.Secret, v Version) string {
	return fmt.Sprintf("%s version %d as %s", RowID(name), v.Number, v.Copy)
}

func (k Key) sealValues(values secrets.Values, binding string) ([]byte, error) {
	plain, err := proto.Marshal(&pb.SecretCopy{Type: values.Type, Data: values.Data})
	if err != nil {
		return nil, err
	}
	return k.seal(plain, binding)
}

func openValues(ring *keyring.Ring, sealed []byte, binding string) (secrets.Values, error) {
	var content pb.SecretCopy
	plain, err := ring.Open(sealed, binding)
	if err == nil {
		err = proto.Unmarshal(plain, &content)
	}
	return secrets.Values{Type: content.GetType(), Data: content.GetData()}, err
}

// Read returns a version with its values.
func (k Key) Read(ctx context.Context, q pg.Querier, name names.Secret, number int32) (Version, error) {
	return readVersion(ctx, q, k.ring, name, `version = $2 order by write_time desc`, number)
}

// readVersion returns the first version v that meets a condition on $2.
func readVersion[T any](ctx context.Context, q pg.Querier, ring *keyring.Ring, name names.Secret, condition string, value T) (v Version, err error) {
	var sealed []byte
	if err := q.QueryRow(ctx, `select version, copy, write_time, sealed from secret_versions v where secret = $1 and `+condition+` limit 1`,
		RowID(name), value).Scan(&v.Number, &v.Copy, &v.Time, &sealed); err != nil {
		return v, err
	}
	v.Values, err = openValues(ring, sealed, bindingOf(name, v))
	return v, err
}

// Advance stores a secret with a new present version. That takes the place of an older one
// with the same copy. The version before stays for a day, and earlier ones while they are held.
func (k Key) Advance(ctx context.Context, tx pg.Querier, name names.Secret, secret *pb.Secret, v Version) error {
	mark, err := Touch(ctx, tx, name.Environment)
	if err != nil {
		return err
	}
	var batch pgx.Batch
	batch.Queue(`
		insert into secrets (id, resource, environment, copy, mark, proved) values ($1, $2, $3, $4, $5, true)
		on conflict (id) do update set resource = excluded.resource, copy = excluded.copy, mark = excluded.mark, proved = false`,
		RowID(name), pg.Encode(secret), name.Environment, v.Copy, mark)
	batch.Queue(`
		update secret_versions set expire_time = case when expire_time is null then now() + $2::interval else least(expire_time, now()) end
		where secret = $1`, RowID(name), grace)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return k.add(ctx, tx, name, v, nil)
}

// add stores a version, which is the present one unless it has a time to expire.
func (k Key) add(ctx context.Context, tx pg.Querier, name names.Secret, v Version, expires *time.Time) error {
	sealed, err := k.sealValues(v.Values, bindingOf(name, v))
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		insert into secret_versions (secret, copy, version, keys, sealed, write_time, expire_time) values ($1, $2, $3, $4, $5, $6, $7)
		on conflict (secret, copy) do update
		set (version, sealed, write_time, expire_time, released) = (excluded.version, excluded.sealed, excluded.write_time, excluded.expire_time, false)`,
		RowID(name), v.Copy, v.Number, v.Values.Keys(), sealed, v.Time, expires)
	return err
}

// Revoke revokes a secret's older versions, and stores the secret as it then is.
func (k Key) Revoke(ctx context.Context, tx pg.Querier, name names.Secret, secret *pb.Secret) error {
	if _, err := Touch(ctx, tx, name.Environment); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `
		with stored as (update secrets set resource = $2 where id = $1)
		update secret_versions set revoked = true, expire_time = least(expire_time, now()) where secret = $1 and expire_time is not null`,
		RowID(name), pg.Encode(secret)); err != nil {
		return err
	}
	return Erase(ctx, tx, k.ring)
}

// Remove deletes a secret with all its versions. The next census erases their copies.
func Remove(ctx context.Context, tx pg.Querier, name names.Secret) error {
	_, err := Touch(ctx, tx, name.Environment)
	if err == nil {
		_, err = tx.Exec(ctx, `delete from secrets where id = $1`, RowID(name))
	}
	return err
}

// isPinned is the SQL test of whether an app runs with version v, and isUsable of whether one may be given it.
const (
	isPinned = `exists (select from secret_pins p where p.secret = v.secret and p.copy = v.copy)`
	isUsable = `not v.revoked and (not (v.released and v.expire_time <= now()) or ` + isPinned + `)`
)

// Erase deletes the versions that have expired and that nothing holds. It spares
// those that the ring cannot open, so that a server with the wrong key destroys nothing.
func Erase(ctx context.Context, q pg.Querier, ring *keyring.Ring) error {
	_, err := q.Exec(ctx, `
		delete from secret_versions where ctid = any (array(
			select ctid from secret_versions v
			where released and expire_time <= now() and (revoked or substr(sealed, 1, $2::integer) = any ($1::bytea[])) and not `+isPinned+`
			for update skip locked))`, ring.IDs(), keyring.IDBytes)
	return err
}
