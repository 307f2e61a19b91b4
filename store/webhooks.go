package store

import (
	"context"
	"fmt"
	"maps"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/pg"
)

// maxWebhooks bounds the deliveries that each write in an environment must queue.
const maxWebhooks = 20

func webhookKey(name names.Webhook) string { return name.Environment + "/" + name.ID }

func (s *Store) webhooks(environment string) table[*pb.Webhook] {
	return table[*pb.Webhook]{
		store: s, name: "webhooks", collection: names.Environment(environment) + "/webhooks", prefix: environment + "/", columns: "resource",
		scan:  pg.Message[*pb.Webhook],
		fixed: func(*pb.Webhook) pgx.NamedArgs { return pgx.NamedArgs{"environment": environment} },
		saved: func(ctx context.Context, tx pg.Querier, key string, stored, next *pb.Webhook) error {
			if stored == nil {
				if err := checkRoom(ctx, tx, "webhooks", environment, maxWebhooks,
					fmt.Errorf("%w: an environment may have %d webhooks; delete one", ErrFull, maxWebhooks)); err != nil {
					return err
				}
			}
			if err := saveSelector(ctx, tx, key, next.GetSelector()); err != nil {
				return err
			}
			return reschedule(ctx, tx, key, stored, next)
		},
	}
}

// saveSelector also gives their column of labels to the environments that are older than it.
func saveSelector(ctx context.Context, tx pg.Querier, key string, selector map[string]string) error {
	if _, err := tx.Exec(ctx, `update webhooks set selector = nullif($2::jsonb, '{}') where id = $1`, key, maps.Collect(maps.All(selector))); err != nil || len(selector) == 0 {
		return err
	}
	older, err := messages[*pb.Environment](ctx, tx, `select resource from environments where labels is null order by id for no key update`)
	for _, environment := range older {
		if err == nil {
			_, err = tx.Exec(ctx, `update environments set labels = $2 where id = $1`, names.ID(environment.GetName()), labelsOf(environment))
		}
	}
	return err
}

// reschedule ends every wait, since a change is often the fix for what was failing.
func reschedule(ctx context.Context, tx pg.Querier, key string, stored, next *pb.Webhook) error {
	types := []string{}
	for _, kind := range next.GetEventTypes() {
		types = append(types, kind.String())
	}
	_, err := tx.Exec(ctx, `
		with hastened as (
			update deliveries set next_attempt_time = now() where webhook = $1 and state = 'PENDING' and next_attempt_time > now())
		update webhooks set event_types = $2, disabled = $3, failures = 0, next_attempt_time = now(),
			former_secret = case when $4 then $5 else former_secret end, rotate_time = case when $4 then now() else rotate_time end
		where id = $1`,
		key, types, next.GetDisabled(), stored.GetSecret() != next.GetSecret(), stored.GetSecret())
	return err
}

// detachWebhooks lets an environment's webhooks outlive it until they have delivered
// what is queued. Their new ids hide them from a later environment of the same name.
func detachWebhooks(ctx context.Context, tx pg.Querier, environment string) error {
	_, err := tx.Exec(ctx, `
		update webhooks w set environment = null, id = $1 || '~' || gen_random_uuid() || '/' || split_part(id, '/', 2)
		where environment = $1 and not disabled and exists (select from deliveries where webhook = w.id and state = 'PENDING')`, environment)
	return err
}

// GetWebhook returns a webhook, with its secret as it is stored.
func (s *Store) GetWebhook(ctx context.Context, name names.Webhook) (*pb.Webhook, error) {
	return s.webhooks(name.Environment).get(ctx, name.ID)
}

// ListWebhooks returns an environment's webhooks with their secrets as they are stored, ordered by id.
func (s *Store) ListWebhooks(ctx context.Context, environment string, request PageRequest) (Page[*pb.Webhook], error) {
	return s.webhooks(environment).list(ctx, request, nil)
}

// WriteWebhook applies a verb to a webhook.
func (s *Store) WriteWebhook(ctx context.Context, w Write, name names.Webhook, verb Verb[*pb.Webhook]) (Result[*pb.Webhook], error) {
	result, err := s.writeSealed(ctx, w, name, verb)
	if pg.Violated(err) == "webhook_environment" {
		err = NotFound(names.Environment(name.Environment))
	}
	return result, err
}
