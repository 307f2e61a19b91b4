// Package queue keeps background jobs in Postgres, where any server can take
// them. A job runs at least once, so its handler must be safe to repeat.
package queue

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"berth.dev/berth/store/internal/pg"
)

// ErrNotYet is how a handler asks for the same job again later, with nothing logged.
var ErrNotYet = errors.New("not yet")

// Kind names the jobs that one handler takes. T is their arguments, stored as JSON.
type Kind[T any] string

// Add queues a job in the batch's transaction. It replaces one with the same key,
// and runs even if that one is running now.
func (k Kind[T]) Add(batch *pgx.Batch, key string, args T) {
	batch.Queue(`
		insert into jobs (kind, key, args) values ($1, $2, $3)
		on conflict (kind, key) do update set args = excluded.args, due_time = now()`, string(k), key, args)
}

// AddMissing queues a job for each key and arguments that a query selects, unless there is one.
func (k Kind[T]) AddMissing(ctx context.Context, q pg.Querier, query string) error {
	_, err := q.Exec(ctx, `insert into jobs (kind, key, args) select $1, * from (`+query+`) due order by 2 on conflict do nothing`, string(k))
	return err
}

// Job is a job that this server has leased.
type Job[T any] struct {
	Key  string
	Args T
	// Rest, if the handler sets it, takes the place of the worker's Poll before the job runs again.
	Rest time.Duration

	kind Kind[T]
	// leasedUntil also proves that no one has taken or replaced the job since.
	leasedUntil time.Time
}

// Extend makes the lease last for d from now. It fails with pgx.ErrNoRows if the lease is lost.
func (j *Job[T]) Extend(ctx context.Context, q pg.Querier, d time.Duration) error {
	return q.QueryRow(ctx, `update jobs set due_time = now() + $4::interval where kind = $1 and key = $2 and due_time = $3 returning due_time`,
		string(j.kind), j.Key, j.leasedUntil, d).Scan(&j.leasedUntil)
}

// Finish removes the job, and reports whether it was still this server's. A
// handler calls it only to make that part of a transaction.
func (j *Job[T]) Finish(ctx context.Context, q pg.Querier) (bool, error) {
	tag, err := q.Exec(ctx, `delete from jobs where kind = $1 and key = $2 and due_time = $3`, string(j.kind), j.Key, j.leasedUntil)
	return tag.RowsAffected() > 0, err
}

// Worker runs the jobs of one kind, oldest first. Each has a goroutine of its
// own, which holds no connection between statements.
type Worker[T any] struct {
	Kind Kind[T]
	// Handle does a job. After an error, the job runs again.
	Handle func(context.Context, *Job[T]) error
	// Concurrency is how many jobs run at once on this server.
	Concurrency int64
	// Lease is how long this server's death delays a job, and Poll the time between looks for jobs.
	Lease, Poll time.Duration
	// Wake makes the worker look at once.
	Wake pg.Signal
}

// Run works until ctx ends.
func (w Worker[T]) Run(ctx context.Context, db *pg.DB) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	var running atomic.Int64
	db.Repeat(ctx, "take "+string(w.Kind)+" jobs", w.Poll, w.Wake, func(leasing context.Context) (bool, error) {
		rows, _ := db.Query(leasing, `
			update jobs set due_time = now() + $2::interval where kind = $1 and key = any (array(
				select key from jobs where kind = $1 and due_time <= now() order by due_time limit $3 for update skip locked))
			returning key, args, due_time`, string(w.Kind), w.Lease, w.Concurrency-running.Load())
		jobs, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Job[T], error) {
			job := &Job[T]{kind: w.Kind}
			return job, row.Scan(&job.Key, &job.Args, &job.leasedUntil)
		})
		running.Add(int64(len(jobs)))
		for _, job := range jobs {
			handlers.Go(func() {
				w.run(ctx, db, job)
				running.Add(-1)
				w.Wake.Raise()
			})
		}
		return false, err
	})
}

func (w Worker[T]) run(ctx context.Context, db *pg.DB, job *Job[T]) {
	err := w.Handle(ctx, job)
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrNotYet) {
		db.Log.Warn("a background job is put off", "kind", w.Kind, "key", job.Key, "error", err)
	}
	// This runs even while the server stops, so that another goes on soon. If it fails, the lease runs out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err == nil {
		_, _ = job.Finish(ctx, db)
	} else {
		_ = job.Extend(ctx, db, cmp.Or(job.Rest, w.Poll))
	}
}
