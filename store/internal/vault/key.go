// Package vault keeps what is encrypted in Postgres: the versions of secrets, what is
// known of their copies in clusters, and the secrets of webhooks.
package vault

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"

	"github.com/jackc/pgx/v5"

	"berth.dev/berth/store/internal/pg"
	"berth.dev/berth/store/keyring"
)

const keyBinding = "the key for digests"

// Key is the key that all servers encrypt with. The database says which that is, and not
// each server's file, so that no server writes what another cannot read yet.
type Key struct {
	ring *keyring.Ring
	id   keyring.ID
	// digests stays the same when the key changes, so that a retry still finds its first try.
	digests []byte
}

// Check fails unless a ring can open what the database holds, or that holds nothing yet.
func Check(ctx context.Context, q pg.Querier, ring *keyring.Ring) error {
	_, err := readKey(ctx, q, ring, "")
	if errors.Is(err, pgx.ErrNoRows) {
		_, err = ring.Newest()
	}
	return err
}

// Use returns the key, which in a transaction stays the one in use until that ends.
// The first call makes it the ring's newest.
func Use(ctx context.Context, q pg.Querier, ring *keyring.Ring) (Key, error) {
	key, err := readKey(ctx, q, ring, "for share")
	if !errors.Is(err, pgx.ErrNoRows) {
		return key, err
	}
	sealed, err := sealWithNewest(ring, []byte(rand.Text()))
	if err == nil {
		_, err = q.Exec(ctx, `insert into secret_key (sealed) values ($1) on conflict do nothing`, sealed)
	}
	if err != nil {
		return Key{}, err
	}
	return readKey(ctx, q, ring, "for share")
}

func sealWithNewest(ring *keyring.Ring, digests []byte) ([]byte, error) {
	newest, err := ring.Newest()
	if err != nil {
		return nil, err
	}
	return ring.Seal(newest, digests, keyBinding)
}

func readKey(ctx context.Context, q pg.Querier, ring *keyring.Ring, lock string) (Key, error) {
	var sealed []byte
	if err := q.QueryRow(ctx, `select sealed from secret_key `+lock).Scan(&sealed); err != nil {
		return Key{}, err
	}
	digests, err := ring.Open(sealed, keyBinding)
	return Key{ring: ring, id: keyring.IDOf(sealed), digests: digests}, err
}

// IsUnused reports whether nothing has ever been encrypted in a database.
func IsUnused(ctx context.Context, q pg.Querier) (unused bool, err error) {
	err = q.QueryRow(ctx, `select not exists (select from secret_key)`).Scan(&unused)
	return unused, err
}

// Same reports whether two keys are one.
func (k Key) Same(other Key) bool { return k.id == other.id }

// Disguise turns the hash of a request that holds values into one that cannot be used to test guesses.
func (k Key) Disguise(digest []byte) []byte {
	mac := hmac.New(sha256.New, k.digests)
	mac.Write(digest)
	return mac.Sum(nil)
}

func (k Key) seal(plain []byte, binding string) ([]byte, error) {
	return k.ring.Seal(k.id, plain, binding)
}
