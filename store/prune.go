package store

import "context"

// prune removes a small batch of what has expired.
func (s *Store) prune(ctx context.Context) (more bool, err error) {
	const batchSize = 1000
	keys, err := s.pool.Exec(ctx, `
		delete from idempotency_keys where ctid = any (array(
			select ctid from idempotency_keys where expire_time <= now() limit $1 for update skip locked))`, batchSize)
	if err != nil {
		return false, err
	}
	// A row is a current cursor until the next one arrives, so it ages from then,
	// and the head never goes. A delete record goes with its row of the feed.
	var changes int
	err = s.pool.QueryRow(ctx, `
		with oldest as (select position, create_time from feed order by position limit $1 + 1),
		pruned as (
			delete from feed
			where position < (select max(position) from oldest where create_time < now() - $2::interval)
			returning uid, gone),
		records as (delete from deleted_app_services where uid in (select uid from pruned where gone))
		select count(*) from pruned`, batchSize, s.config.Retention).Scan(&changes)
	return keys.RowsAffected() == batchSize || changes == batchSize, err
}
