package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/pg"
	"berth.dev/berth/store/internal/vault"
	"berth.dev/berth/store/keyring"
	"berth.dev/berth/store/migrations"
)

// Rekey makes the newest of some keys the one that every server encrypts with, and encrypts all that
// the database at url holds with it. lost counts the values that none of the keys opens, which stay as they are.
// Unless acceptLoss is set, it changes nothing if the key in use is not among them.
func Rekey(ctx context.Context, url string, keys *keyring.Ring, acceptLoss bool) (moved, lost int, err error) {
	db, err := pg.New(ctx, url, slog.Default())
	if err != nil {
		return 0, 0, err
	}
	defer db.Close()
	if err := db.Migrate(ctx, migrations.Files); err != nil {
		return 0, 0, err
	}
	tally, err := vault.Rekey(ctx, db, keys, acceptLoss)
	return tally.Moved, tally.Lost, err
}

func (s *Store) checkKey(ctx context.Context) error {
	return pg.Do(ctx, func(ctx context.Context) error { return vault.Check(ctx, s.db, s.config.Keys) })
}

func (s *Store) useKey(ctx context.Context) (vault.Key, error) {
	return pg.Get(ctx, func(ctx context.Context) (vault.Key, error) { return vault.Use(ctx, s.db, s.config.Keys) })
}

// hasNoKey tells an installation that does without a key from a server that lacks the installation's.
func (s *Store) hasNoKey(ctx context.Context, keyErr error) bool {
	if !errors.Is(keyErr, keyring.ErrNoKey) {
		return false
	}
	unused, err := vault.IsUnused(ctx, s.db)
	return err == nil && unused
}

// tendSecrets encrypts the webhooks' secrets that are in the clear, and erases expired
// versions. It fails with the wrong key, which is how the log comes to say so.
func (s *Store) tendSecrets(ctx context.Context) (more bool, err error) {
	if err := s.checkKey(ctx); s.hasNoKey(ctx, err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := vault.SealWebhooks(ctx, s.db, s.config.Keys, false, new(vault.Tally)); err != nil {
		return false, err
	}
	return false, vault.Erase(ctx, s.db, s.config.Keys)
}

// writeSealed applies a verb to a webhook, and encrypts any new secret that it gives it.
func (s *Store) writeSealed(ctx context.Context, w Write, name names.Webhook, verb Verb[*pb.Webhook]) (Result[*pb.Webhook], error) {
	key, keyErr := s.useKey(ctx)
	webhooks := s.webhooks(name.Environment)
	if s.hasNoKey(ctx, keyErr) {
		return webhooks.write(ctx, w, name.ID, verb)
	}
	saved := webhooks.saved
	webhooks.saved = func(ctx context.Context, tx pg.Querier, id string, stored, next *pb.Webhook) error {
		if stored.GetSecret() != next.GetSecret() {
			if now, err := vault.Use(ctx, tx, s.config.Keys); err != nil {
				return err
			} else if !now.Same(key) {
				return fmt.Errorf("%w: the key for secrets has just changed", ErrUnavailable)
			}
		}
		return saved(ctx, tx, id, stored, next)
	}
	result, err := webhooks.write(ctx, w, name.ID, func(stored *pb.Webhook) (*pb.Webhook, error) {
		next, err := verb(stored)
		switch {
		case err != nil || next == nil || next.GetSecret() == stored.GetSecret():
		case keyErr != nil:
			err = keyErr
		default:
			next.Secret, err = key.SealText(next.GetSecret(), name.String())
		}
		return next, err
	})
	if result.Resource != nil {
		// A webhook can be changed or deleted without its key. Those replies have no secret anyway.
		result.Resource.Secret, _ = vault.OpenText(s.config.Keys, result.Resource.GetSecret(), name.String())
	}
	return result, err
}

// sendSigned hands a delivery to send with its secrets decrypted. If they cannot be, the delivery waits for the key.
func (s *Store) sendSigned(ctx context.Context, due Dispatch, send Sender) Verdict {
	var opened []string
	for i, text := range due.Secrets {
		secret, err := vault.OpenText(s.config.Keys, text, due.boundTo)
		if err == nil {
			opened = append(opened, secret)
		} else if i == 0 { // The former secret is not needed, and may be the reason for a new one.
			const patience = 30 * time.Second
			return Verdict{Attempt: &pb.Attempt{Time: timestamppb.Now(), Error: err.Error()}, Retry: patience, Rest: patience}
		}
	}
	due.Secrets = opened
	return send(ctx, due)
}

var (
	secretKeyDesc = prometheus.NewDesc("berth_secret_key_missing", "Whether this server lacks the key that the database's secrets are encrypted with.", nil, nil)
	rotationsDesc = prometheus.NewDesc("berth_secret_rotations", "Secrets in the whole store whose last rotation has yet to be proved.", nil, nil)
)

// collectSecrets leaves its metrics out if Postgres does not answer, which berth_store_up says.
func (s *Store) collectSecrets(ctx context.Context, out chan<- prometheus.Metric) {
	var rotations, missing float64
	if s.db.QueryRow(ctx, `select count(*) from secrets where not proved`).Scan(&rotations) != nil {
		return
	}
	if err := s.checkKey(ctx); errors.Is(err, keyring.ErrNoKey) && !s.hasNoKey(ctx, err) {
		missing = 1
	}
	out <- prometheus.MustNewConstMetric(secretKeyDesc, prometheus.GaugeValue, missing)
	out <- prometheus.MustNewConstMetric(rotationsDesc, prometheus.GaugeValue, rotations)
}
