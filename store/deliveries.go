package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

const deliveryColumns = `d.position, d.log, d.event, d.state, d.next_attempt_time`

// scanDelivery reads deliveryColumns, and then any others.
func scanDelivery(webhook names.Webhook, row pgx.Row, others ...any) (position int64, delivery *pb.Delivery, err error) {
	var event *pb.Event
	var state string
	var next time.Time
	delivery = new(pb.Delivery)
	if err := row.Scan(append([]any{&position, decode(&delivery), decode(&event), &state, &next}, others...)...); err != nil {
		return 0, nil, err
	}
	delivery.Name, delivery.Event = webhook.Delivery(event.GetId()), event
	if delivery.State = pb.Delivery_State(pb.Delivery_State_value[state]); delivery.GetState() == pb.Delivery_PENDING {
		delivery.NextAttemptTime = timestamppb.New(next)
	}
	return position, delivery, nil
}

// ListDeliveries returns a webhook's deliveries, newest first.
func (s *Store) ListDeliveries(ctx context.Context, webhook names.Webhook, request PageRequest) (Page[*pb.Delivery], error) {
	return newestFirst(ctx, s, fmt.Sprintf("deliveries %q", webhook), request, statement{
		`select ` + deliveryColumns + ` from deliveries d where webhook = @webhook and position < @before order by position desc limit @limit`,
		pgx.NamedArgs{"webhook": webhookKey(webhook)},
	}, func(row pgx.Row) (int64, *pb.Delivery, error) { return scanDelivery(webhook, row) })
}

// Redeliver makes a delivery due at once, with its full time to succeed.
func (s *Store) Redeliver(ctx context.Context, w Write, webhook names.Webhook, eventID string) (Result[*pb.Delivery], error) {
	return once(ctx, s, w, func(ctx context.Context, _ bool) (delivery *pb.Delivery, err error) {
		args := pgx.NamedArgs{"webhook": webhookKey(webhook), "event": eventID}
		err = s.transactFor(ctx, w, func(tx pgx.Tx) error {
			// The webhook's row first, as everywhere.
			if _, err := tx.Exec(ctx, `update webhooks set next_attempt_time = now() where id = @webhook`, args); err != nil {
				return err
			}
			_, delivery, err = scanDelivery(webhook, tx.QueryRow(ctx, `
				update deliveries d set state = 'PENDING', queue_time = now(), next_attempt_time = now()
				where webhook = @webhook and event_id = @event returning `+deliveryColumns, args))
			if err != nil {
				return err
			}
			return raced(s.keepReply(ctx, tx, w, delivery))
		})
		if errors.Is(err, pgx.ErrNoRows) {
			err = NotFound(webhook.Delivery(eventID))
		}
		return delivery, err
	})
}
