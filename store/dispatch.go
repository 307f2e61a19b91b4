package store

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

const (
	// SendTimeout is the longest that an attempt at a delivery may take.
	SendTimeout = 15 * time.Second
	// webhookLease outlasts an attempt. It is how long a server's death delays a webhook.
	webhookLease = 2 * SendTimeout
	// rotationOverlap is how long a webhook's former secret still signs.
	rotationOverlap = 24 * time.Hour
	maxAttemptsKept = 10
)

// Dispatch is a delivery that is due.
type Dispatch struct {
	Webhook  names.Webhook
	URL      string
	Secrets  []string
	Delivery *pb.Delivery
	// Failures is how many attempts at this webhook have failed in a row.
	Failures int32
}

// Verdict is what came of an attempt.
type Verdict struct {
	Attempt   *pb.Attempt
	Delivered bool
	// Retry is how long an undelivered event waits, and Rest how long all of its webhook's do.
	Retry, Rest time.Duration
}

// Sender makes one attempt at a delivery.
type Sender func(context.Context, Dispatch) Verdict

// DeliverEvents hands due deliveries to send, until ctx ends. Each webhook gets
// one at a time, in a goroutine of its own that holds no connection while it
// waits, so a dead receiver delays only itself.
func (s *Store) DeliverEvents(ctx context.Context, send Sender) {
	const batchSize = 100
	var lanes sync.WaitGroup
	defer lanes.Wait()
	s.repeat(ctx, "find due webhooks", s.config.Poll, nil, func(claiming context.Context) (more bool, err error) {
		rows, _ := s.pool.Query(claiming, `
			update webhooks set lease_time = now() + $1::interval where id in (
				select id from webhooks w
				where not disabled and lease_time <= now() and next_attempt_time <= now() and exists (
					select from deliveries where webhook = w.id and state = 'PENDING' and next_attempt_time <= now() offset 0)
				limit $2 for no key update skip locked)
			returning environment, split_part(id, '/', 2)`, webhookLease, batchSize)
		claimed, err := pgx.CollectRows(rows, pgx.RowToStructByPos[names.Webhook])
		for _, webhook := range claimed {
			lanes.Go(func() {
				if err := s.drain(ctx, webhook, send); err != nil && ctx.Err() == nil {
					s.config.Log.Warn("a webhook's deliveries are put off", "webhook", webhook.String(), "error", err)
				}
			})
		}
		return len(claimed) == batchSize, err
	})
}

// drain sends a webhook's deliveries until none is due, and gives up the lease.
func (s *Store) drain(ctx context.Context, webhook names.Webhook, send Sender) error {
	defer func() {
		// Even while stopping, so that another server goes on at once. Failing that, the lease runs out.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = s.pool.Exec(ctx, `update webhooks set lease_time = now() where id = $1`, webhookKey(webhook))
	}()
	for {
		due, err := query(ctx, func(ctx context.Context) (Dispatch, error) { return s.nextDispatch(ctx, webhook) })
		if err != nil {
			return ignoreNoRows(err)
		}
		verdict := send(ctx, due)
		if err := bounded(ctx, func(ctx context.Context) error { return s.saveAttempt(ctx, due, verdict) }); err != nil {
			return err
		}
	}
}

func (s *Store) nextDispatch(ctx context.Context, name names.Webhook) (due Dispatch, err error) {
	var webhook *pb.Webhook
	var formerSecret string
	_, due.Delivery, err = scanDelivery(name, s.pool.QueryRow(ctx, `
		select `+deliveryColumns+`, w.resource, w.failures, case when w.rotate_time > now() - $2::interval then w.former_secret else '' end
		from webhooks w join deliveries d on d.webhook = w.id
		where w.id = $1 and not w.disabled and w.next_attempt_time <= now() and d.state = 'PENDING' and d.next_attempt_time <= now()
		order by d.next_attempt_time, d.position limit 1`, webhookKey(name), rotationOverlap),
		decode(&webhook), &due.Failures, &formerSecret)
	due.Webhook, due.URL, due.Secrets = name, webhook.GetUrl(), []string{webhook.GetSecret()}
	if formerSecret != "" {
		due.Secrets = append(due.Secrets, formerSecret)
	}
	return due, err
}

func (s *Store) saveAttempt(ctx context.Context, due Dispatch, verdict Verdict) error {
	attempts := append(due.Delivery.GetAttempts(), verdict.Attempt)
	log := &pb.Delivery{AttemptCount: due.Delivery.GetAttemptCount() + 1, Attempts: attempts[max(0, len(attempts)-maxAttemptsKept):]}
	var batch pgx.Batch
	batch.Queue(`
		update webhooks set lease_time = now() + $2::interval, next_attempt_time = now() + $3::interval,
			failures = case when $4 then 0 else failures + 1 end
		where id = $1`, webhookKey(due.Webhook), webhookLease, verdict.Rest, verdict.Delivered)
	batch.Queue(`
		update deliveries set log = $3, next_attempt_time = now() + $4::interval, state = case when $5 then 'DELIVERED' else state end
		where webhook = $1 and event_id = $2`,
		webhookKey(due.Webhook), due.Delivery.GetEvent().GetId(), encoded{log}, verdict.Retry, verdict.Delivered)
	return s.pool.SendBatch(ctx, &batch).Close()
}
