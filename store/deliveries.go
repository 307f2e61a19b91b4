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
	"berth.dev/berth/store/internal/pg"
)

const deliveryColumns = `d.position::text as place, d.log, d.event, d.state, d.next_attempt_time`

// scanDelivery reads deliveryColumns, and then any others.
func scanDelivery(webhook names.Webhook, row pgx.Row, others ...any) (delivery *pb.Delivery, place string, err error) {
	var event *pb.Event
	var state string
	var next time.Time
	delivery = new(pb.Delivery)
	if err := row.Scan(append([]any{&place, pg.Decode(&delivery), pg.Decode(&event), &state, &next}, others...)...); err != nil {
		return nil, "", err
	}
	delivery.Name, delivery.Event = webhook.Delivery(event.GetId()), event
	if delivery.State = pb.Delivery_State(pb.Delivery_State_value[state]); delivery.GetState() == pb.Delivery_PENDING {
		delivery.NextAttemptTime = timestamppb.New(next)
	}
	return delivery, place, nil
}

// ListDeliveries returns a webhook's deliveries, newest first.
func (s *Store) ListDeliveries(ctx context.Context, webhook names.Webhook, request PageRequest) (Page[*pb.Delivery], error) {
	return readPage(ctx, s, fmt.Sprintf("deliveries %q", webhook), request,
		`select `+deliveryColumns+` from deliveries d where webhook = @webhook and `+newestFirst("position"), pgx.NamedArgs{"webhook": webhookKey(webhook)},
		func(row pgx.Row) (*pb.Delivery, string, error) { return scanDelivery(webhook, row) })
}

// Redeliver makes a delivery due at once, with its full time to succeed.
func (s *Store) Redeliver(ctx context.Context, w Write, webhook names.Webhook, eventID string) (Result[*pb.Delivery], error) {
	args := pgx.NamedArgs{"webhook": webhookKey(webhook), "event": eventID}
	return write(ctx, s, w, false, func(ctx context.Context, tx pg.Querier) (*pb.Delivery, error) {
		// The webhook's row is locked first, as it is everywhere.
		if _, err := tx.Exec(ctx, `update webhooks set next_attempt_time = now() where id = @webhook`, args); err != nil {
			return nil, err
		}
		delivery, _, err := scanDelivery(webhook, tx.QueryRow(ctx, `
			update deliveries d set state = 'PENDING', queue_time = now(), next_attempt_time = now()
			where webhook = @webhook and event_id = @event returning `+deliveryColumns, args))
		if errors.Is(err, pgx.ErrNoRows) {
			err = NotFound(webhook.Delivery(eventID))
		}
		if err != nil {
			return nil, err
		}
		return delivery, s.keepReply(ctx, tx, w, delivery)
	})
}
