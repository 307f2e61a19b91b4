package vault

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store/internal/pg"
	"berth.dev/berth/store/keyring"
)

// A webhook's secret is text with one of these prefixes. It is in the clear only in an installation with no key.
const plainPrefix, sealedPrefix = "whsec_", "sealed_"

// SealText encrypts the secret of the webhook with a name.
func (k Key) SealText(secret, name string) (string, error) {
	sealed, err := k.seal([]byte(secret), name)
	return sealedPrefix + base64.StdEncoding.EncodeToString(sealed), err
}

// OpenText returns a webhook's secret, whether or not it is encrypted.
func OpenText(ring *keyring.Ring, text, name string) (string, error) {
	sealed, isSealed := decodeText(text)
	if !isSealed {
		return text, nil
	}
	plain, err := ring.Open(sealed, name)
	return string(plain), err
}

func decodeText(text string) (sealed []byte, isSealed bool) {
	encoded, isSealed := strings.CutPrefix(text, sealedPrefix)
	sealed, _ = base64.StdEncoding.DecodeString(encoded) // What does not decode does not open either.
	return sealed, isSealed
}

// reseal encrypts a webhook's secret with this key, unless it is already, and counts that.
func (k Key) reseal(text *string, name string, tally *Tally) error {
	if sealed, isSealed := decodeText(*text); *text == "" || isSealed && keyring.IDOf(sealed) == k.id {
		return nil
	}
	plain, err := OpenText(k.ring, *text, name)
	if err != nil {
		tally.Lost++
		return nil
	}
	tally.Moved++
	*text, err = k.SealText(plain, name)
	return err
}

// SealWebhooks encrypts the secrets of webhooks that are in the clear, or all that
// have another key than the one in use. SQL cannot do it, as it must not see the key.
func SealWebhooks(ctx context.Context, db *pg.DB, ring *keyring.Ring, all bool, tally *Tally) error {
	ids, err := pg.Get(ctx, func(ctx context.Context) (ids []string, err error) {
		rows, _ := db.Query(ctx, `select id, resource, former_secret from webhooks`)
		var id, former string
		var webhook *pb.Webhook
		_, err = pgx.ForEachRow(rows, []any{&id, pg.Decode(&webhook), &former}, func() error {
			if all || strings.HasPrefix(webhook.GetSecret(), plainPrefix) || strings.HasPrefix(former, plainPrefix) {
				ids = append(ids, id)
			}
			return nil
		})
		return ids, err
	})
	if err != nil || len(ids) == 0 && !all {
		return err
	}
	// The replies go first, since only a webhook in the clear would bring an interrupted run back here.
	if err := db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error { return sealReplies(ctx, tx, ring) }); err != nil {
		return fmt.Errorf("encrypt the replies that are kept for retries: %w", err)
	}
	for _, id := range ids {
		if err := db.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error { return sealWebhook(ctx, tx, ring, id, tally) }); err != nil {
			return err
		}
	}
	return nil
}

func sealWebhook(ctx context.Context, tx pgx.Tx, ring *keyring.Ring, id string, tally *Tally) error {
	key, err := Use(ctx, tx, ring)
	if err != nil {
		return err
	}
	var webhook *pb.Webhook
	var former string
	if err := tx.QueryRow(ctx, `select resource, former_secret from webhooks where id = $1 for no key update`, id).Scan(pg.Decode(&webhook), &former); err != nil {
		return pg.IgnoreNoRows(err)
	}
	if err := key.reseal(&webhook.Secret, webhook.GetName(), tally); err != nil {
		return err
	}
	if err := key.reseal(&former, webhook.GetName(), new(Tally)); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `update webhooks set resource = $2, former_secret = $3 where id = $1`, id, pg.Encode(webhook), former)
	return err
}

// sealReplies deals with the replies to writes of webhooks, which hold their secrets too.
func sealReplies(ctx context.Context, tx pgx.Tx, ring *keyring.Ring) error {
	key, err := Use(ctx, tx, ring)
	if err != nil {
		return err
	}
	// The test of the length spares Postgres unpacking the large replies about apps.
	rows, _ := tx.Query(ctx, `
		select caller, key, response from idempotency_keys
		where octet_length(response) < 8192 and position('/webhooks/'::bytea in response) > 0`)
	var batch pgx.Batch
	var caller, requestKey string
	var response []byte
	if _, err := pgx.ForEachRow(rows, []any{&caller, &requestKey, &response}, func() error {
		var webhook pb.Webhook
		if proto.Unmarshal(response, &webhook) != nil || !isWebhook(&webhook) {
			return nil
		}
		err := key.reseal(&webhook.Secret, webhook.GetName(), new(Tally))
		batch.Queue(`update idempotency_keys set response = $3 where caller = $1 and key = $2`, caller, requestKey, pg.Encode(&webhook))
		return err
	}); err != nil {
		return err
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// isWebhook tells a webhook from another message that happens to decode as one.
func isWebhook(webhook *pb.Webhook) bool {
	parts := strings.Split(webhook.GetName(), "/")
	return len(parts) == 4 && parts[2] == "webhooks"
}
