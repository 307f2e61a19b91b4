package vault

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"berth.dev/berth/store/internal/pg"
	"berth.dev/berth/store/keyring"
)

// Tally counts what a change of key has dealt with.
type Tally struct {
	// Moved were encrypted again. Lost were left as they are, as no key opens them.
	Moved, Lost int
}

// sealedTables have a column "sealed". Each comes with the SQL for what that is bound to.
var sealedTables = map[string]string{"secret_versions": versionBinding, "untracked_secrets": untrackedBinding}

// Rekey makes a ring's newest key the one in use, and encrypts everything with it.
// If it is interrupted, a second run does the rest. Unless acceptLoss is set, it
// refuses a ring that lacks the key in use.
func Rekey(ctx context.Context, db *pg.DB, ring *keyring.Ring, acceptLoss bool) (tally Tally, err error) {
	if err := db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error { return switchKey(ctx, tx, ring, acceptLoss) }); err != nil {
		return tally, err
	}
	for table, binding := range sealedTables {
		// Values that do not open are skipped by their place, so that the loop ends.
		for after, more := "", true; more; {
			if err := db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
				more, err = resealSome(ctx, tx, ring, table, binding, &after, &tally)
				return err
			}); err != nil {
				return tally, err
			}
		}
	}
	return tally, SealWebhooks(ctx, db, ring, true, &tally)
}

// switchKey waits for the writes that use the former key, so none can commit unseen afterwards.
func switchKey(ctx context.Context, tx pgx.Tx, ring *keyring.Ring, acceptLoss bool) error {
	key, err := readKey(ctx, tx, ring, "for update")
	switch {
	case errors.Is(err, pgx.ErrNoRows), errors.Is(err, keyring.ErrNoKey) && acceptLoss:
		key.digests = []byte(rand.Text())
	case err != nil:
		return err
	}
	sealed, err := sealWithNewest(ring, key.digests)
	if err == nil {
		_, err = tx.Exec(ctx, `insert into secret_key (sealed) values ($1) on conflict (single) do update set sealed = excluded.sealed`, sealed)
	}
	return err
}

func resealSome(ctx context.Context, tx pgx.Tx, ring *keyring.Ring, table, binding string, after *string, tally *Tally) (more bool, _ error) {
	key, err := Use(ctx, tx, ring)
	if err != nil {
		return false, err
	}
	rows, _ := tx.Query(ctx, fmt.Sprintf(`
		select ctid::text, %[2]s, sealed from %[1]s
		where substring(sealed for %[3]d) <> $1 and (%[2]s) collate "C" > $2
		order by (%[2]s) collate "C" limit 100 for update`, table, binding, keyring.IDBytes), key.id[:], *after)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Place, Binding string
		Sealed         []byte
	}])
	if err != nil {
		return false, err
	}
	var batch pgx.Batch
	for _, row := range found {
		*after = row.Binding
		plain, err := ring.Open(row.Sealed, row.Binding)
		if err != nil {
			tally.Lost++
			continue
		}
		sealed, err := key.seal(plain, row.Binding)
		if err != nil {
			return false, err
		}
		batch.Queue(`update `+table+` set sealed = $2 where ctid = $1::text::tid`, row.Place, sealed)
		tally.Moved++
	}
	return len(found) > 0, tx.SendBatch(ctx, &batch).Close()
}
