package store

import (
	"context"
	"time"
)

const (
	// deliveryPatience is how long a delivery is tried, and deliveryRetention how long it is listed.
	deliveryPatience  = 3 * 24 * time.Hour
	deliveryRetention = 7 * 24 * time.Hour
)

// prune removes a small batch of each kind of thing that has expired.
func (s *Store) prune(ctx context.Context) (more bool, err error) {
	const batchSize = 1000
	// Each takes the batch size and an age, and affects one row for each that has expired.
	for _, expiry := range []struct {
		age time.Duration
		sql string
	}{
		{0, `
			delete from idempotency_keys where ctid = any (array(
				select ctid from idempotency_keys where expire_time <= now() - $2::interval limit $1 for update skip locked))`},
		// A row is a current cursor until the next one arrives, so it ages from then,
		// and the head never goes. A delete record goes with its row of the feed.
		{s.config.Retention, `
			with oldest as (select position, create_time from feed order by position limit $1 + 1),
			pruned as (
				delete from feed
				where position < (select max(position) from oldest where create_time < now() - $2::interval)
				returning uid, gone),
			records as (delete from deleted_app_services where uid in (select uid from pruned where gone))
			select from pruned`},
		{s.config.HistoryRetention, `
			delete from events where position = any (array(
				select position from (select position, create_time from events order by position limit $1) oldest
				where create_time < now() - $2::interval))`},
		{deliveryPatience, `
			update deliveries set state = 'FAILED' where ctid = any (array(
				select ctid from deliveries where state = 'PENDING' and queue_time < now() - $2::interval
				limit $1 for update skip locked))`},
		{deliveryRetention, `
			delete from deliveries where ctid = any (array(
				select ctid from deliveries where state in ('DELIVERED', 'FAILED') and queue_time < now() - $2::interval
				limit $1 for update skip locked))`},
	} {
		tag, err := s.pool.Exec(ctx, expiry.sql, batchSize, expiry.age)
		if err != nil {
			return false, err
		}
		more = more || tag.RowsAffected() == batchSize
	}
	return more, nil
}
