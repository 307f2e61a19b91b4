package vault

import (
	"context"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec/secrets"
	"berth.dev/berth/store/internal/pg"
)

// Usable returns the versions that an app may be given of some of an environment's secrets.
func Usable(ctx context.Context, q pg.Querier, environment string, ids []string) ([]secrets.Version, error) {
	rows, _ := q.Query(ctx, `
		select w.id, v.version, v.copy, v.expire_time is null
		from unnest((select $2::text[])) as w (id),
		lateral (select * from secret_versions v where secret = $1::text || '/' || w.id and `+isUsable+` offset 0) v`, environment, ids)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (secrets.Version, error) {
		v := secrets.Version{Pin: new(pb.SecretPin)}
		err := row.Scan(&v.Pin.Id, &v.Pin.Version, &v.Pin.Copy, &v.Present)
		return v, err
	})
}

// SavePins adds to a batch what records the versions that an app runs with.
func SavePins(batch *pgx.Batch, app names.App, pins []*pb.SecretPin) {
	batch.Queue(`
		with dropped as (
			delete from secret_pins where environment = $1 and id = $2 and copy is not null and secret <> all ($3::text[]))
		insert into secret_pins (environment, id, secret, copy) select $1, $2, * from unnest($3::text[], $4::text[])
		on conflict (environment, id, secret) do update set copy = excluded.copy`, app.Environment, app.ID,
		pg.Column(pins, func(pin *pb.SecretPin) string {
			return RowID(names.Secret{Environment: app.Environment, ID: pin.GetId()})
		}),
		pg.Column(pins, (*pb.SecretPin).GetCopy))
}

// AddUsers records that some apps refer to a new secret, though they may not run with it yet.
func AddUsers(ctx context.Context, tx pg.Querier, name names.Secret, apps []*pb.AppService) error {
	_, err := tx.Exec(ctx, `insert into secret_pins (environment, id, secret) select $1, unnest($3::text[]), $2 on conflict do nothing`,
		name.Environment, RowID(name), pg.Column(apps, func(app *pb.AppService) string { return names.ID(app.GetName()) }))
	return err
}

// KeepUsers forgets what [AddUsers] recorded of an app, but for the secrets that it still refers to.
func KeepUsers(ctx context.Context, tx pg.Querier, app names.App, ids []string) error {
	_, err := tx.Exec(ctx, `
		delete from secret_pins
		where environment = $1 and id = $2 and copy is null and split_part(secret, '/', 2) <> all (coalesce($3, '{}'::text[]))`,
		app.Environment, app.ID, ids)
	return err
}

// Users returns the apps that refer to a secret. For one that does not exist yet, it reads all of the environment's.
func Users(ctx context.Context, q pg.Querier, name names.Secret) (users []*pb.AppService, err error) {
	rows, _ := q.Query(ctx, `
		select resource from app_services
		where environment = $1 and (id in (select id from secret_pins where secret = $2) or not exists (select from secrets where id = $2))
		order by id`, name.Environment, RowID(name))
	var app *pb.AppService
	_, err = pgx.ForEachRow(rows, []any{pg.Decode(&app)}, func() error {
		if secrets.Uses(app, name.ID) {
			users = append(users, app)
		}
		return nil
	})
	return users, err
}
